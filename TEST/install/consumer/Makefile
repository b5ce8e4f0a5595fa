# A user's Makefile: builds and runs the examples, with the flags of MAKE_INC, or else those of pkg-config.
ifdef MAKE_INC
include $(MAKE_INC)
else
ARBORLU_MPICC = $(CC)
ARBORLU_MPIFC = mpif90
ARBORLU_INCLUDES = $(shell pkg-config --cflags arborlu)
ARBORLU_LIBS = $(shell pkg-config --libs arborlu)
ARBORLU_STATIC_LIBS = $(patsubst -larborlu,-l:libarborlu.a,$(shell pkg-config --libs --static arborlu))
ARBORLU_FORTRAN_INCLUDES = $(shell pkg-config --cflags arborlu-fortran)
ARBORLU_FORTRAN_LIBS = $(shell pkg-config --libs arborlu-fortran)
SUPERLU_INCLUDES = $(shell pkg-config --cflags superlu_dist)
DSUPERLULIB = $(shell pkg-config --libs superlu_dist)
DFORTRANLIB = -lsuperlu_dist_fortran $(DSUPERLULIB)
endif

all: c static cpp fortran superlu_c superlu_fortran
.PHONY: all c static cpp fortran superlu_c superlu_fortran

c:
	$(CC) $(ARBORLU_INCLUDES) -o $@ simple.c $(ARBORLU_LIBS) && ./$@
static:
	$(CC) $(ARBORLU_INCLUDES) -o $@ simple.c $(ARBORLU_STATIC_LIBS) && ./$@
cpp:
	$(CXX) $(ARBORLU_INCLUDES) -o $@ simple.cpp $(ARBORLU_LIBS) && ./$@
fortran:
	$(ARBORLU_MPIFC) $(ARBORLU_FORTRAN_INCLUDES) -o $@ solve.f90 $(ARBORLU_FORTRAN_LIBS) && ./$@
superlu_c:
	$(ARBORLU_MPICC) $(SUPERLU_INCLUDES) -o $@ solve.c model.c $(DSUPERLULIB) && ./$@
superlu_fortran:
	$(ARBORLU_MPIFC) $(SUPERLU_INCLUDES) -o $@ superlu_real.F90 $(DFORTRANLIB) && ./$@
