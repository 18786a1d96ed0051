/* Calls a session's functions, and prints what session.test checks. */

#include "RefOps/CAPI/RefOps.h"

#include <stdio.h>

static void show(refops_error *error) {
  if (error)
    printf("error: %s\n", refops_error_message(error));
  refops_error_destroy(error);
}

static void step(const refops_session *session, refops_session_state *state,
                 float value) {
  refops_tensor input = {
      "new", REFOPS_F32, {2, (int64_t[]){2, 1}}, (float[]){value, -value}};
  refops_results *results;
  show(refops_session_run(session, 1, &input, state, &results));
  if (results && !refops_results_at(results, 1) &&
      !refops_results_find(results, "present.total")) {
    const float *sums = refops_results_find(results, "sums")->data;
    printf("sums %g %g, length %d\n", sums[0], sums[1],
           (int)refops_session_state_length(state));
  }
  refops_results_destroy(results);
}

int main(int argc, char **argv) {
  refops_settings *settings = refops_settings_create();
  show(refops_settings_set(settings, "thread", "2"));
  show(refops_settings_set(settings, "weights", "int3"));
  show(refops_settings_set(settings, "state", "past.*=present.*"));
  refops_session *session;
  show(refops_session_load(argv[argc - 1], settings, &session));
  refops_settings_destroy(settings);

  refops_session_state *state = refops_session_state_create(session, 2), *copy;
  step(session, NULL, 1);
  step(session, state, 1);
  show(refops_session_state_clone(state, &copy));
  step(session, state, 10);
  step(session, state, 100);
  show(refops_session_state_rewind(state, 1));
  refops_results *total;
  show(refops_session_state_get(state, "past.total", &total));
  const refops_tensor *value = refops_results_at(total, 0);
  const float *numbers = value->data;
  printf("%s: %g %g\n", value->name, numbers[0], numbers[1]);

  refops_session_state_reset(state);
  step(session, state, 5);
  refops_tensor history = {
      "past.history", REFOPS_F32, {2, (int64_t[]){2, 1}}, numbers};
  show(refops_session_state_set(state, &history));
  step(session, state, 7);
  step(session, copy, 10);

  refops_session_destroy(session);
  refops_results_destroy(total);
  refops_session_state_destroy(state);
  refops_session_state_destroy(copy);
  return 0;
}
