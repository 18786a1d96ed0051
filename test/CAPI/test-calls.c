/* Cancels a call and carries a variable, and prints what calls.mlir checks. */

#include "RefOps/CAPI/RefOps.h"

#include <stdio.h>
#include <stdlib.h>

static void show(refops_error *error) {
  if (error)
    printf("error: %s\n", refops_error_message(error));
  refops_error_destroy(error);
}

static int isSet(void *flag) { return *(int *)flag; }

static void count(const refops_session *session, int64_t end) {
  refops_tensor input = {"end", REFOPS_I64, {0, NULL}, &end};
  refops_results *results;
  show(refops_session_run(session, 1, &input, NULL, &results));
  if (results)
    printf("session %d\n",
           (int)*(const int64_t *)refops_results_at(results, 0)->data);
  refops_results_destroy(results);
}

static void inSession(const char *path) {
  int isCancelled = 0;
  refops_settings *settings = refops_settings_create();
  refops_settings_set_cancel(settings, isSet, &isCancelled);
  refops_session *session;
  show(refops_session_load(path, settings, &session));
  refops_settings_destroy(settings);
  count(session, 2);
  isCancelled = 1;
  count(session, -1);
  isCancelled = 0;
  count(session, 3);
  refops_session_reset(session);
  count(session, 3);
  refops_session_destroy(session);
}

static void inOwnBuffers(const char *path) {
  refops_program *program;
  refops_executable *code;
  refops_plan *plan;
  show(refops_program_load(path, &program));
  show(refops_compile(program, NULL, &code));
  show(refops_plan_create(code, 0, NULL, &plan));
  refops_tensor_info info;
  if (refops_executable_variables(code, 1, &info) == 1)
    printf("variable %s\n", info.name);
  int64_t end = 2, sum, total;
  const void *inputs[] = {&end};
  void *results[] = {&sum, &total};
  void *workspace = malloc(refops_plan_workspace_size(plan));
  refops_reset_variables(code, results + 1);
  show(refops_run(code, plan, inputs, results, workspace));
  for (int call = 0; call < 2; ++call)
    show(refops_run_with_seed(code, plan, inputs, results, workspace, 0));
  printf("own %d %d\n", (int)sum, (int)total);
  free(workspace);
  refops_plan_destroy(plan);
  refops_executable_destroy(code);
  refops_program_destroy(program);
}

int main(int argc, char **argv) {
  inSession(argv[argc - 1]);
  inOwnBuffers(argv[argc - 1]);
  return 0;
}
