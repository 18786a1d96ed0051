#include <stdio.h>
#include <stdlib.h>

size_t layers_workspace_size(void);
int layers(const float *input, float *result, void *workspace);

int main(void) {
  float input[] = {1, 2}, result[2];
  void *workspace = malloc(layers_workspace_size());
  int status = layers(input, result, workspace);
  printf("%g %g\n", result[0], result[1]);
  free(workspace);
  return status;
}
