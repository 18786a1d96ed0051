/* Calls the object's `model` on buffers that end at an inaccessible page, with
 * read-only inputs and a dirty workspace. Arguments: a raw file for each input,
 * then a file of the right size for each result, to be overwritten. The build
 * defines INPUTS, their number, and BUFFERS as `b[0], b[1], ...`. */

#include "model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void require(int holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
  }
}

static size_t pagesFor(size_t size) {
  size_t page = sysconf(_SC_PAGESIZE);
  return (size + page - 1) / page * page;
}

static char *allocateDirty(size_t size) {
  char *start = mmap(NULL, pagesFor(size) + pagesFor(1), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(start != MAP_FAILED, "mmap");
  char *end = start + pagesFor(size);
  memset(start, 0xff, end - start);
  require(mprotect(end, pagesFor(1), PROT_NONE) == 0, "mprotect");
  return end - size;
}

int main(int argc, char **argv) {
  char **paths = argv + 1;
  int count = argc - 1;
  void *b[count];
  size_t sizes[count];
  for (int i = 0; i < count; ++i) {
    struct stat status;
    require(stat(paths[i], &status) == 0, paths[i]);
    size_t size = sizes[i] = status.st_size;
    b[i] = allocateDirty(size);
    if (i >= INPUTS)
      continue;
    FILE *file = fopen(paths[i], "rb");
    require(file && fread(b[i], 1, size, file) == size, paths[i]);
    fclose(file);
    mprotect((char *)b[i] + size - pagesFor(size), pagesFor(size), PROT_READ);
  }

  /* One ends at the page, and at least one of the two starts at an odd byte. */
  size_t workspaceSize = model_workspace_size();
  require(workspaceSize <= model_WORKSPACE_SIZE, "the macro's size");
  for (size_t slack = 0; slack < 2; ++slack) {
    int status = model(BUFFERS, allocateDirty(workspaceSize + slack));
    require(status == 0, model_error(status));
  }

  for (int i = INPUTS; i < count; ++i) {
    FILE *file = fopen(paths[i], "wb");
    require(file && fwrite(b[i], 1, sizes[i], file) == sizes[i], paths[i]);
    require(fclose(file) == 0, paths[i]);
  }
  return 0;
}
