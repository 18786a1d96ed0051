/* Calls the functions of huge-tensors.mlir, and prints the last elements. */

#define _GNU_SOURCE

#include "outer_or.h"
#include "outer_product.h"
#include "tall.h"
#include "tall_any.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROWS ((size_t)2097155)
#define COLUMNS 1024
#define CHUNK ((size_t)1 << 20)

/* ROWS x COLUMNS elements in next to no memory: the first 2^31 are one chunk
 * over and over, and only the last three rows have pages of their own. */
static void *mapHuge(size_t width) {
  int access = PROT_READ | PROT_WRITE, file = memfd_create("chunk", 0);
  char *bytes = mmap(NULL, ROWS * COLUMNS * width, access,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (bytes == MAP_FAILED || ftruncate(file, CHUNK) != 0)
    abort();
  for (size_t at = 0; at < width << 31; at += CHUNK)
    if (mmap(bytes + at, CHUNK, access, MAP_SHARED | MAP_FIXED | MAP_POPULATE,
             file, 0) == MAP_FAILED)
      abort();
  return bytes;
}

static void *workspace(size_t size) {
  static char bytes[64 << 20];
  if (size > sizeof bytes)
    abort();
  return bytes;
}

int main(void) {
  static float sums[ROWS], sumsAgain[ROWS];
  static int8_t column[ROWS], row[COLUMNS];
  float *floats = mapHuge(sizeof(float));
  int8_t *huge = mapHuge(1), *last = huge + ROWS * COLUMNS - 1;

  floats[ROWS * COLUMNS - 1] = 7;
  int status = tall(floats, sums, workspace(tall_workspace_size()));
  printf("tall: %g %g\n", sums[ROWS - 2], sums[ROWS - 1]);
  tall_any_sizes sizes = {.input0_dim0 = ROWS};
  status |= tall_any_plan(&sizes);
  status |=
      tall_any(&sizes, floats, sumsAgain, workspace(sizes.workspace_size));
  printf("tall_any: %g %g\n", sumsAgain[ROWS - 2], sumsAgain[ROWS - 1]);

  column[ROWS - 1] = 7;
  row[COLUMNS - 1] = 5;
  status |= outer_product(column, row, huge,
                          workspace(outer_product_workspace_size()));
  printf("outer_product: %d %d\n", last[-1], last[0]);
  status |= outer_or((uint8_t *)column, (uint8_t *)row, (uint8_t *)huge,
                     workspace(outer_or_workspace_size()));
  printf("outer_or: %d %d\n", last[-1], last[0]);
  return status;
}
