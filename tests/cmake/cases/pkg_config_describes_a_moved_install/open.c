/* Calls the runtime through its C interface. */
#include <kernpack/kernpack.h>

int main(int count, char** words) {
  kernpack_package* package = NULL;
  const int opened = count == 2 && kernpack_package_open(words[1], &package) == KERNPACK_OK;
  kernpack_package_release(package);
  return opened ? 0 : 1;
}
