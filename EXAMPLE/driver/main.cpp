// pddrive, psdrive, pzdrive, pcdrive and their 3d forms. The build defines the three macros.
#include "driver.h"

int main(int argc, char** argv) {
  return arborlu::driver::run({DRIVER_NAME, DRIVER_SCALAR, DRIVER_IS_3D}, argc, argv);
}
