/* Reads two seven-segment displays with a network compiled ahead of time. */

#include "read_digits.h"

#include <stdio.h>

static char workspace[read_digits_WORKSPACE_SIZE];

int main(void) {
  const float segments[2 * 7] = {0, 1, 1, 0, 0, 1, 1, 1, 1, 0, 1, 1, 0, 1};
  float digits[2];
  int status = read_digits(segments, digits, workspace);
  if (status != 0) {
    fprintf(stderr, "error: %s\n", read_digits_error(status));
    return 1;
  }
  printf("digits: %g %g\n", digits[0], digits[1]);
  return 0;
}
