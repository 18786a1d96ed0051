/* Compiles and runs models from C. It mirrors the C++ interface, and
 * docs/embedding.md explains both.
 *
 * A function that can fail returns null for success, or else an error for the
 * caller to destroy; what it would have created is then null. Each destroy
 * function takes null too. After dlclose, the library stays loaded. */

#ifndef REFOPS_CAPI_REFOPS_H
#define REFOPS_CAPI_REFOPS_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(readability-identifier-naming): names are in the style of C. */

#ifdef __cplusplus
extern "C" {
#endif

typedef struct refops_error refops_error;
typedef struct refops_settings refops_settings;
typedef struct refops_session refops_session;
typedef struct refops_session_state refops_session_state;
typedef struct refops_results refops_results;
typedef struct refops_program refops_program;
typedef struct refops_executable refops_executable;
typedef struct refops_plan refops_plan;

const char *refops_error_message(const refops_error *error);
void refops_error_destroy(refops_error *error);

/* Types */

/* A REFOPS_BOOL is a byte, true unless it is 0. */
typedef enum refops_type {
  REFOPS_BOOL,
  REFOPS_I8,
  REFOPS_U8,
  REFOPS_I16,
  REFOPS_U16,
  REFOPS_I32,
  REFOPS_U32,
  REFOPS_I64,
  REFOPS_U64,
  REFOPS_F16,
  REFOPS_BF16,
  REFOPS_F32,
  REFOPS_F64
} refops_type;

size_t refops_type_bytes(refops_type type);

/* A size that is not known until run time. */
#define REFOPS_DYNAMIC (-1)

typedef struct refops_shape {
  size_t rank;
  const int64_t *sizes;
} refops_shape;

/* A stored value q in [min, max] stands for (q - zero point) * scale. */
typedef struct refops_quantization {
  /* Of scales and of zero points; 0 if the tensor is not quantized. */
  size_t count;
  const double *scales;
  const int64_t *zero_points;
  /* The axis that they run along, or -1 for one pair for the whole tensor. */
  int axis;
  int64_t min;
  int64_t max;
} refops_quantization;

typedef struct refops_tensor_info {
  const char *name;
  refops_type type;
  refops_shape shape;
  refops_quantization quantization;
} refops_tensor_info;

/* Lives as long as the session, program or executable that it came from. */
typedef struct refops_signature {
  const char *name;
  size_t input_count;
  const refops_tensor_info *inputs;
  size_t result_count;
  const refops_tensor_info *results;
} refops_signature;

/* A name's position among the buffers of a call. These three take a signature
 * that RefOps gave, not a copy of one. */
refops_error *refops_signature_find_input(const refops_signature *signature,
                                          const char *name, size_t *index);
refops_error *refops_signature_find_result(const refops_signature *signature,
                                           const char *name, size_t *index);
/* `tensor` is one of the signature's. Null for an axis without a name. */
const char *refops_signature_dimension_name(const refops_signature *signature,
                                            const refops_tensor_info *tensor,
                                            size_t axis);

/* Options. Wherever settings are taken, null means the defaults. */

refops_settings *refops_settings_create(void);
void refops_settings_destroy(refops_settings *settings);

/* Takes an option as its flag does, and copies it: ("size", "batch=4"). */
refops_error *refops_settings_set(refops_settings *settings, const char *name,
                                  const char *value);

/* A thread that waits for a session to load or compile, or that runs a loop
 * with a condition, asks this many times a second. Unless it gives 0, that
 * fails at once. */
void refops_settings_set_cancel(refops_settings *settings,
                                int (*is_cancelled)(void *), void *context);

/* Sessions. Any number of threads may call one at once. */

/* Dense, row-major, and aligned for its elements. */
typedef struct refops_tensor {
  const char *name;
  refops_type type;
  refops_shape shape;
  const void *data;
} refops_tensor;

/* Takes MLIR text or bytecode, TFLite, Circle or ONNX. */
refops_error *refops_session_load(const char *path,
                                  const refops_settings *settings,
                                  refops_session **session);
/* As refops_program_parse. */
refops_error *refops_session_parse(const void *bytes, size_t size,
                                   const char *path,
                                   const refops_settings *settings,
                                   refops_session **session);
void refops_session_destroy(refops_session *session);

const refops_signature *refops_session_signature(const refops_session *session);

/* Takes each input that is no state. `state` is null for a model without. If a
 * model has only variables, it may be null too: the session then carries them,
 * and such calls take turns. */
refops_error *refops_session_run(const refops_session *session, size_t count,
                                 const refops_tensor *inputs,
                                 refops_session_state *state,
                                 refops_results **results);

/* Puts the variables that the session carries back to their first values. */
void refops_session_reset(const refops_session *session);

/* Null past the last, or for an unknown name. They live until the results are
 * destroyed, which may be after the session. */
const refops_tensor *refops_results_at(const refops_results *results,
                                       size_t index);
const refops_tensor *refops_results_find(const refops_results *results,
                                         const char *name);
void refops_results_destroy(refops_results *results);

/* What a model carries from call to call, for one thread at a time. With a
 * capacity of REFOPS_DYNAMIC, it grows as far as memory allows. */
refops_session_state *refops_session_state_create(const refops_session *session,
                                                  int64_t capacity);
refops_error *refops_session_state_clone(const refops_session_state *state,
                                         refops_session_state **copy);
void refops_session_state_destroy(refops_session_state *state);
int64_t refops_session_state_length(const refops_session_state *state);
refops_error *refops_session_state_rewind(refops_session_state *state,
                                          int64_t steps);
void refops_session_state_reset(refops_session_state *state);
/* These copy the value of one of its inputs. */
refops_error *refops_session_state_set(refops_session_state *state,
                                       const refops_tensor *value);
refops_error *refops_session_state_get(const refops_session_state *state,
                                       const char *name,
                                       refops_results **value);

/* Programs, for callers who own every buffer */

refops_error *refops_program_load(const char *path, refops_program **program);

/* Does not keep the bytes. `path` may be null; it names them in messages, and
 * tells an ONNX model's format and the folder of its external data. */
refops_error *refops_program_parse(const void *bytes, size_t size,
                                   const char *path, refops_program **program);

refops_error *refops_program_load_with(const char *path,
                                       const refops_settings *settings,
                                       refops_program **program);
refops_error *refops_program_parse_with(const void *bytes, size_t size,
                                        const char *path,
                                        const refops_settings *settings,
                                        refops_program **program);

void refops_program_destroy(refops_program *program);

/* The name of a public function, or null past the last. */
const char *refops_program_entry(const refops_program *program, size_t index);

/* A null entry means `main`, or else the only one. */
refops_error *refops_program_signature(const refops_program *program,
                                       const char *entry,
                                       const refops_signature **signature);

/* Compiling */

typedef struct refops_compile_options refops_compile_options;

/* `options` may be null. The executable does not need the program. */
refops_error *refops_compile(const refops_program *program,
                             const refops_compile_options *options,
                             refops_executable **executable);
refops_error *refops_compile_with(const refops_program *program,
                                  const refops_compile_options *options,
                                  const refops_settings *settings,
                                  refops_executable **executable);

void refops_executable_destroy(refops_executable *executable);

const refops_signature *
refops_executable_signature(const refops_executable *executable);

/* An input and a result that share a buffer, which the caller passes as both.
 * The input's shape says how much of it is in use. */
typedef struct refops_state {
  size_t input;
  size_t result;
  /* The buffer's size along this axis is the plan's capacity. -1 if the state
   * cannot grow. */
  int axis;
  /* Whether a call leaves the input's elements as they are. */
  int appends;
} refops_state;

/* Returns the number of states, and fills in up to `count` of them. */
size_t refops_executable_states(const refops_executable *executable,
                                size_t count, refops_state *states);

/* Running. Threads may share an executable and a plan, but not a workspace. */

/* Takes a shape for each input, or none if no input has a dynamic size. */
refops_error *refops_plan_create(const refops_executable *executable,
                                 size_t input_shape_count,
                                 const refops_shape *input_shapes,
                                 refops_plan **plan);

/* For states that can grow. One that would outgrow the capacity is an error. */
refops_error *refops_plan_create_with_capacity(
    const refops_executable *executable, size_t input_shape_count,
    const refops_shape *input_shapes, int64_t capacity, refops_plan **plan);

void refops_plan_destroy(refops_plan *plan);

/* One for each result. They live as long as the plan. */
const refops_shape *refops_plan_result_shapes(const refops_plan *plan);

size_t refops_plan_workspace_size(const refops_plan *plan);

/* Takes a buffer for each input and each result: dense, row-major and aligned
 * for its elements. Results overlap nothing. The workspace may have any address
 * and contents. Allocates nothing unless it fails. */
refops_error *refops_run(const refops_executable *executable,
                         const refops_plan *plan, const void *const *inputs,
                         void *const *results, void *workspace);

/* The same seed draws the same random numbers; refops_run takes 0. `results`
 * ends with a buffer for each of the model's variables. */
refops_error *refops_run_with_seed(const refops_executable *executable,
                                   const refops_plan *plan,
                                   const void *const *inputs,
                                   void *const *results, void *workspace,
                                   uint64_t seed);

/* Returns the number of a model's variables, and describes up to `count`. */
size_t refops_executable_variables(const refops_executable *executable,
                                   size_t count, refops_tensor_info *variables);

/* Takes a buffer for each variable, and writes its first value. */
void refops_reset_variables(const refops_executable *executable,
                            void *const *variables);

/* Kernels */

/* The strings live as long as the executable. */
typedef struct refops_kernel {
  const char *location;
  const char *description;
  const char *schedule;
  int64_t nanoseconds;
  int64_t operations;
} refops_kernel;

/* Returns the number of kernel calls, and fills in up to `capacity` of them.
 * Their two counts are those of the last run on `workspace`, or 0 if that is
 * null or the executable was compiled without `profile`. */
size_t refops_executable_kernels(const refops_executable *executable,
                                 const void *workspace, size_t capacity,
                                 refops_kernel *kernels);

/* Other spellings of some options of refops_settings_set */

/* As many threads as the process may use cores. */
#define REFOPS_ALL_CORES (-1)

/* Takes the place of the same settings. All zeros are the defaults. */
struct refops_compile_options {
  const char *entry;
  const char *cpu;
  int threads;
  int profile;
  size_t input_shape_count;
  const refops_shape *input_shapes;
};

typedef refops_settings refops_load_options;
#define refops_load_options_create refops_settings_create
#define refops_load_options_destroy refops_settings_destroy
void refops_load_options_add_result(refops_settings *, const char *name);
void refops_load_options_set_size(refops_settings *, const char *name,
                                  int64_t size);
void refops_load_options_allow_bytecode(refops_settings *, int allow);
void refops_load_options_map_files(refops_settings *, int map);
void refops_load_options_trace_layers(refops_settings *, int trace);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(readability-identifier-naming) */

#endif /* REFOPS_CAPI_REFOPS_H */
