#include "view.h"

#include "arborlu_grid.h"
#include "options.h"

static const char* const symmetry_names[] = {"general", "symmetric", "Hermitian"};

static const struct {
  arborlu_statistic statistic;
  const char* format;
} lines[] = {{ARBORLU_STAT_THREADS, "  threads on rank 0: %.0f\n"},
             {ARBORLU_STAT_FLOPS, "  flops of one factorization: %g\n"},
             {ARBORLU_STAT_LARGEST_FRONT, "  largest front: %.0f\n"},
             {ARBORLU_STAT_PEAK_BYTES, "  peak bytes on rank 0: %.0f\n"},
             {ARBORLU_STAT_MIXED, "  mixed precision: %.0f\n"},
             {ARBORLU_STAT_COMPRESSION_TOLERANCE, "  compression tolerance: %g\n"},
             {ARBORLU_STAT_SAVED_BYTES, "  bytes saved by compression on rank 0: %.0f\n"},
             {ARBORLU_STAT_SEARCHES, "  pivot searches: %.0f\n"},
             {ARBORLU_STAT_DELAYED_PIVOTS, "  delayed pivots: %.0f\n"},
             {ARBORLU_STAT_NULL_PIVOTS, "  null pivots: %.0f\n"},
             {ARBORLU_STAT_REFINEMENTS, "  refinements in the last solve: %.0f\n"},
             {ARBORLU_STAT_BACKWARD_ERROR, "  backward error of the last solve: %g\n"}};

PetscErrorCode view_factor(Mat factor, PetscViewer viewer) {
  const State* state = state_of(factor);
  PetscBool ascii;
  arborlu_grid grid;
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  if (!ascii) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscViewerASCIIPrintf(viewer, "ArborLU %s\n", arborlu_version()));
  PetscCall(PetscViewerASCIIPrintf(viewer,
                                   "  analyses: %" PetscInt_FMT ", factorizations: %" PetscInt_FMT "\n",
                                   state->analyses, state->factorizations));
  if (state->failure[0]) PetscCall(PetscViewerASCIIPrintf(viewer, "  last failure: %s\n", state->failure));
  if (!state->analysed) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(require_success(factor, arborlu_get_grid(state->solver, &grid)));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "  device: %s, grid: %d x %d x %d, matrix: %s, ordering: %s\n",
      device_names[(int)arborlu_get_statistic(state->solver, ARBORLU_STAT_DEVICE)], grid.rows, grid.columns,
      grid.layers, symmetry_names[state->symmetry],
      ordering_names[(int)arborlu_get_statistic(state->solver, ARBORLU_STAT_ORDERING)]));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(lines); ++k)
    PetscCall(PetscViewerASCIIPrintf(viewer, lines[k].format,
                                     arborlu_get_statistic(state->solver, lines[k].statistic)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The entries are those of the whole factorization, whatever the type. Only the memory is each rank's own. */
PetscErrorCode get_info(Mat factor, MatInfoType type, MatInfo* info) {
  const State* state = state_of(factor);
  PetscFunctionBegin;
  *info = (MatInfo){.block_size = 1, .assemblies = (PetscLogDouble)state->factorizations};
  if (!state->analysed) PetscFunctionReturn(PETSC_SUCCESS);
  const double given = arborlu_get_statistic(state->solver, ARBORLU_STAT_ENTRIES);
  info->nz_used = info->nz_allocated = arborlu_get_statistic(state->solver, ARBORLU_STAT_FACTOR_ENTRIES);
  info->fill_ratio_needed = given > 0 ? info->nz_used / given : 0;
  info->memory = arborlu_get_statistic(state->solver, ARBORLU_STAT_PEAK_BYTES);
  if (type != MAT_LOCAL)
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &info->memory, 1, MPI_DOUBLE,
                               type == MAT_GLOBAL_MAX ? MPI_MAX : MPI_SUM, comm_of(factor)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
