/* Frozen: see docs/compatibility.md. Takes Inputs/names.mlir, then bytecode. */

#include "RefOps/CAPI/RefOps.h"

#include <stdio.h>
#include <stdlib.h>

static void check(refops_error *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", refops_error_message(error));
  refops_error_destroy(error);
  exit(1);
}

static void checkRefused(refops_error *error) {
  if (!error)
    exit(1);
  refops_error_destroy(error);
}

static void run(const refops_program *program) {
  refops_executable *executable;
  refops_plan *plan;
  check(refops_compile(program, NULL, &executable));
  check(refops_plan_create(executable, 0, NULL, &plan));

  const refops_signature *signature = refops_executable_signature(executable);
  size_t x, shift, shifted, absent;
  check(refops_signature_find_input(signature, "x", &x));
  check(refops_signature_find_input(signature, "shift", &shift));
  check(refops_signature_find_result(signature, "shifted", &shifted));
  checkRefused(refops_signature_find_input(signature, "shifted", &absent));
  checkRefused(refops_signature_find_result(signature, "product", &absent));
  if (refops_signature_dimension_name(signature, &signature->inputs[x], 1) ||
      refops_signature_dimension_name(signature, &signature->inputs[x], 2))
    exit(1);

  float xs[] = {1, 2}, shifts[] = {10, 20}, sums[2];
  const void *inputs[2];
  inputs[x] = xs;
  inputs[shift] = shifts;
  void *workspace = malloc(refops_plan_workspace_size(plan));
  check(refops_run(executable, plan, inputs, (void *[]){sums}, workspace));
  printf("%s by %s: %d %d\n",
         refops_signature_dimension_name(signature, &signature->inputs[x], 0),
         refops_signature_dimension_name(signature,
                                         &signature->results[shifted], 1),
         (int)sums[0], (int)sums[1]);
  free(workspace);
  refops_plan_destroy(plan);
  refops_executable_destroy(executable);
}

int main(int argc, char **argv) {
  const char *text = argv[argc - 2], *bytecode = argv[argc - 1];
  refops_program *program;
  refops_load_options *options = refops_load_options_create();
  refops_load_options_allow_bytecode(options, 0);
  checkRefused(refops_program_load_with(bytecode, options, &program));
  check(refops_program_load_with(bytecode, NULL, &program));
  refops_program_destroy(program);

  refops_load_options_add_result(options, "shifted");
  refops_load_options_set_size(options, "batch", 1);
  check(refops_program_load_with(text, options, &program));
  run(program);
  refops_program_destroy(program);

  char bytes[4096];
  FILE *file = fopen(text, "rb");
  size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  check(refops_program_parse_with(bytes, size, NULL, options, &program));
  refops_load_options_destroy(options);
  run(program);
  refops_program_destroy(program);
  return 0;
}
