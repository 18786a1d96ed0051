/* Calls each function of the C interface, and prints what capi.mlir checks. */

#include "RefOps/CAPI/RefOps.h"

#include <stdio.h>
#include <stdlib.h>

static void show(refops_error *error) {
  if (error)
    printf("error: %s\n", refops_error_message(error));
  refops_error_destroy(error);
}

static void showValues(const refops_tensor_info *values, size_t count) {
  for (const refops_tensor_info *info = values; count--; ++info) {
    const refops_quantization *q = &info->quantization;
    printf("  %s: type %d of %zu bytes, shape", info->name, (int)info->type,
           refops_type_bytes(info->type));
    for (size_t axis = 0; axis < info->shape.rank; ++axis)
      printf(" %d", (int)info->shape.sizes[axis]);
    if (q->count)
      printf(", axis %d in [%d, %d]:", q->axis, (int)q->min, (int)q->max);
    for (size_t i = 0; i < q->count; ++i)
      printf(" %g:%d", q->scales[i], (int)q->zero_points[i]);
    printf("\n");
  }
}

static void showSignature(const refops_signature *signature) {
  printf("entry %s\n", signature->name);
  showValues(signature->inputs, signature->input_count);
  showValues(signature->results, signature->result_count);
}

static void multiply(const refops_executable *executable,
                     const refops_shape *shapes) {
  refops_plan *plan;
  show(refops_plan_create(executable, 2, shapes, &plan));
  if (!plan)
    return;
  void *workspace = malloc(refops_plan_workspace_size(plan));
  float a[] = {1, 2, 3}, b[] = {1, 2, 3, 4, 5, 6}, c[2];
  const void *inputs[] = {a, b};
  show(refops_run(executable, plan, inputs, (void *[]){c}, workspace));
  const int64_t *sizes = refops_plan_result_shapes(plan)[0].sizes;
  printf("result %dx%d: %g %g\n", (int)sizes[0], (int)sizes[1], c[0], c[1]);

  size_t count = refops_executable_kernels(executable, NULL, 0, NULL);
  refops_kernel *kernels = malloc(count * sizeof *kernels);
  refops_executable_kernels(executable, workspace, count, kernels);
  printf("kernel %s: %d operations\n", kernels[count - 1].location,
         (int)kernels[count - 1].operations);

  show(refops_run(executable, plan, inputs, (void *[]){NULL}, workspace));
  free(kernels);
  free(workspace);
  refops_plan_destroy(plan);
}

int main(int argc, char **argv) {
  refops_program *program;
  show(refops_program_load("absent.mlir", &program));
  show(refops_program_parse("}{", 1, "broken.mlir", &program));
  refops_program_destroy(program);
  show(refops_program_load(argv[argc - 1], &program));
  const char *entry;
  for (size_t i = 0; (entry = refops_program_entry(program, i)); ++i) {
    const refops_signature *signature;
    show(refops_program_signature(program, entry, &signature));
    showSignature(signature);
  }

  refops_shape good[] = {{2, (int64_t[]){1, 3}}, {2, (int64_t[]){3, 2}}};
  refops_shape bad[] = {good[0], {2, (int64_t[]){4, 2}}};
  refops_executable *anySize, *oneSize;
  show(refops_compile(program, NULL, &anySize));
  refops_compile_options options = {.entry = "product", .profile = 1};
  show(refops_compile(program, &options, &anySize));
  options.threads = REFOPS_ALL_CORES;
  options.input_shape_count = 2;
  options.input_shapes = good;
  show(refops_compile(program, &options, &oneSize));
  refops_program_destroy(program);

  multiply(anySize, bad);
  multiply(anySize, good);
  showSignature(refops_executable_signature(oneSize));
  refops_executable_destroy(anySize);
  refops_executable_destroy(oneSize);
  return 0;
}
