#include "options.h"

#if ARBORLU_HAS_MPI && !defined(PETSC_HAVE_MPIUNI)
#include "arborlu_mpi.h"
#else
#include "arborlu_grid.h"
#endif

const char* const device_names[] = {"auto", "cpu", "gpu"};
const char* const ordering_names[] = {"auto", "dissection", "metis", "amd", "natural", "user"};
static const char* const choice_names[] = {"auto", "never", "always"};

/* Even a solver of one rank is made on its communicator in a parallel job, so that it takes only its share of
   the node's cores, and its own GPU. */
static PetscErrorCode create_on_grid(Mat factor, const arborlu_grid* grid) {
  arborlu_solver** solver = &state_of(factor)->solver;
  PetscMPIInt ranks;
  arborlu_status status;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm_of(factor), &ranks));
  const int64_t places =
      (int64_t)PetscMax(grid->rows, 1) * PetscMax(grid->columns, 1) * PetscMax(grid->layers, 1);
  const PetscBool whole = grid->rows > 0 && grid->columns > 0 && grid->layers > 0;
  PetscCheck(whole ? places == ranks : ranks % places == 0, comm_of(factor), PETSC_ERR_ARG_INCOMP,
             "-mat_arborlu_grid %d,%d,%d does not fit %d ranks", grid->rows, grid->columns, grid->layers,
             ranks);
#ifdef ARBORLU_MPI_H
  PetscMPIInt world;
  PetscCallMPI(MPI_Comm_size(MPI_COMM_WORLD, &world));
  if (world > 1 || ranks > 1)
    status = arborlu_create_distributed(solver, scalar_type, comm_of(factor), grid);
  else
#else
  PetscCheck(ranks == 1, comm_of(factor), PETSC_ERR_SUP, "This ArborLU was built without MPI");
#endif
    status = arborlu_create(solver, scalar_type);
  PetscCheck(status == ARBORLU_SUCCESS, comm_of(factor), PETSC_ERR_LIB,
             "ArborLU could not make a solver (%s). It must be built with PETSc's kind of MPI",
             arborlu_status_name(status));
  if (ranks > 1)
    PetscCall(
        require_success(factor, arborlu_set_local_rows(*solver, factor->rmap->rstart, factor->rmap->n)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_solver(Mat factor) {
  State* state = state_of(factor);
  Settings settings = {.check = PETSC_TRUE};
  PetscInt device = 0, ordering = 0, matching = 0, compress = 0, threads = 0, factorizations = 0,
           repair_limit = -1;
  PetscInt shape[3] = {0}, dimensions = 3;
  PetscReal memory_limit = 0, pivot_threshold = 0, compression_tolerance = 0;
  PetscBool mixed = PETSC_FALSE;
  PetscFunctionBegin;
  PetscOptionsBegin(comm_of(factor), ((PetscObject)factor)->prefix, "ArborLU options", "Mat");
  PetscCall(PetscOptionsEList("-mat_arborlu_device", "Where to factor", NULL, device_names, 3, "auto",
                              &device, NULL));
  PetscCall(PetscOptionsInt("-mat_arborlu_threads", "Threads of each rank (0: its share of the cores)", NULL,
                            threads, &threads, NULL));
  PetscCall(PetscOptionsIntArray("-mat_arborlu_grid", "Rows, columns and layers of ranks (0: automatic)",
                                 NULL, shape, &dimensions, NULL));
  PetscCall(PetscOptionsEList("-mat_arborlu_ordering", "Fill-reducing ordering", NULL, ordering_names,
                              ARBORLU_ORDERING_USER, "auto", &ordering, NULL));
  PetscCall(PetscOptionsEList("-mat_arborlu_matching", "Permute large entries to the diagonal", NULL,
                              choice_names, 3, "auto", &matching, NULL));
  PetscCall(PetscOptionsInt("-mat_arborlu_factorizations", "How many to expect on one pattern (0: unknown)",
                            NULL, factorizations, &factorizations, NULL));
  PetscCall(PetscOptionsBool("-mat_arborlu_mixed", "Single-precision factors for as long as they serve", NULL,
                             mixed, &mixed, NULL));
  PetscCall(PetscOptionsEList("-mat_arborlu_compress", "Low-rank factors (auto: where exact ones do not fit)",
                              NULL, choice_names, 3, "auto", &compress, NULL));
  PetscCall(PetscOptionsReal("-mat_arborlu_compression_tolerance",
                             "Of the first low-rank factors (0: automatic)", NULL, compression_tolerance,
                             &compression_tolerance, NULL));
  PetscCall(PetscOptionsReal("-mat_arborlu_memory_limit", "Bytes for each rank (0: what the hardware has)",
                             NULL, memory_limit, &memory_limit, NULL));
  PetscCall(PetscOptionsBool("-mat_arborlu_check", "Check and refine each solution", NULL, settings.check,
                             &settings.check, NULL));
  PetscCall(PetscOptionsReal("-mat_arborlu_tolerance", "Largest backward error of a success (0: automatic)",
                             NULL, settings.tolerance, &settings.tolerance, NULL));
  PetscCall(PetscOptionsReal("-mat_arborlu_pivot_threshold", "Of the first pivot search (0: automatic)", NULL,
                             pivot_threshold, &pivot_threshold, NULL));
  PetscCall(PetscOptionsInt("-mat_arborlu_repair_limit", "Most repairs for one set of values (-1: no limit)",
                            NULL, repair_limit, &repair_limit, NULL));
  PetscCall(PetscOptionsBool("-mat_arborlu_solve_interior", "With Schur unknowns, solve only for the others",
                             NULL, settings.solve_interior, &settings.solve_interior, NULL));
  PetscOptionsEnd();
  PetscCheck(memory_limit >= 0 && memory_limit < (PetscReal)INT64_MAX, comm_of(factor),
             PETSC_ERR_ARG_OUTOFRANGE, "-mat_arborlu_memory_limit %g is no number of bytes",
             (double)memory_limit);
  for (int k = 0; k < 3; ++k)
    PetscCheck(shape[k] >= 0 && shape[k] < (1 << 20), comm_of(factor), PETSC_ERR_ARG_OUTOFRANGE,
               "-mat_arborlu_grid cannot have %" PetscInt_FMT " ranks on a side", shape[k]);
  settings.device = (arborlu_device)device;
  state->settings = settings;

  arborlu_destroy(state->solver);
  state->solver = NULL;
  PetscCall(create_on_grid(factor, &(arborlu_grid){(int)shape[0], (int)shape[1], (int)shape[2]}));
  arborlu_solver* solver = state->solver;
  const struct {
    arborlu_option option;
    int64_t value;
  } values[] = {{ARBORLU_OPTION_THREADS, threads},
                {ARBORLU_OPTION_ORDERING, ordering},
                {ARBORLU_OPTION_MATCHING, matching},
                {ARBORLU_OPTION_FACTORIZATIONS, factorizations},
                {ARBORLU_OPTION_MIXED, mixed},
                {ARBORLU_OPTION_COMPRESS, compress},
                {ARBORLU_OPTION_MEMORY_LIMIT, (int64_t)memory_limit},
                {ARBORLU_OPTION_REPAIR_LIMIT, repair_limit}};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(values); ++k)
    PetscCall(require_success(factor, arborlu_set_option(solver, values[k].option, values[k].value)));
  PetscCall(require_success(
      factor, arborlu_set_real_option(solver, ARBORLU_REAL_OPTION_TOLERANCE, settings.tolerance)));
  PetscCall(require_success(
      factor, arborlu_set_real_option(solver, ARBORLU_REAL_OPTION_PIVOT_THRESHOLD, pivot_threshold)));
  PetscCall(require_success(factor, arborlu_set_real_option(solver, ARBORLU_REAL_OPTION_COMPRESSION_TOLERANCE,
                                                            compression_tolerance)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
