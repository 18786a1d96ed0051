/* Compiles and runs programs from C. It mirrors RefOps/Engine/Program.h and
 * Executable.h, and docs/embedding.md explains both.
 *
 * A function that can fail returns null for success, or else an error for the
 * caller to destroy; what it would have created is then null. Each destroy
 * function takes null too. */

#ifndef REFOPS_CAPI_REFOPS_H
#define REFOPS_CAPI_REFOPS_H

#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(readability-identifier-naming): names are in the style of C. */

#ifdef __cplusplus
extern "C" {
#endif

typedef struct refops_error refops_error;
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

/* Lives as long as the program or executable that it came from. */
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

/* Programs: MLIR text or bytecode, TFLite, Circle or ONNX */

refops_error *refops_program_load(const char *path, refops_program **program);

/* Does not keep the bytes. `path` may be null; it names them in messages, and
 * tells an ONNX model's format and the folder of its external data. */
refops_error *refops_program_parse(const void *bytes, size_t size,
                                   const char *path, refops_program **program);

/* How to open a program. The options copy each name. */
typedef struct refops_load_options refops_load_options;
refops_load_options *refops_load_options_create(void);
void refops_load_options_destroy(refops_load_options *options);
/* Once for each tensor to give in place of the program's own results. */
void refops_load_options_add_result(refops_load_options *options,
                                    const char *name);
/* Fixes every input dimension of that name. */
void refops_load_options_set_size(refops_load_options *options,
                                  const char *name, int64_t size);
/* With 0, MLIR bytecode is refused. Reading it starts a child process. */
void refops_load_options_allow_bytecode(refops_load_options *options,
                                        int allow);
/* With 1, refops_program_load_with maps a model's files, so that weights are in
   memory only once; see docs/limits.md.
 */
void refops_load_options_map_files(refops_load_options *options, int map);
/* With 1, the results are those of every layer, in order. */
void refops_load_options_trace_layers(refops_load_options *options, int trace);

/* `options` may be null. */
refops_error *refops_program_load_with(const char *path,
                                       const refops_load_options *options,
                                       refops_program **program);
refops_error *refops_program_parse_with(const void *bytes, size_t size,
                                        const char *path,
                                        const refops_load_options *options,
                                        refops_program **program);

void refops_program_destroy(refops_program *program);

/* The name of a public function, or null past the last. */
const char *refops_program_entry(const refops_program *program, size_t index);

/* A null entry means `main`, or else the only one. */
refops_error *refops_program_signature(const refops_program *program,
                                       const char *entry,
                                       const refops_signature **signature);

/* Compiling */

/* As many threads as the process may use cores. */
#define REFOPS_ALL_CORES (-1)

/* All zeros are the defaults: the default entry, the host, and one thread. */
typedef struct refops_compile_options {
  const char *entry;
  const char *cpu;
  int threads;
  int profile;
  /* None, or one for each input, to compile for those sizes only. */
  size_t input_shape_count;
  const refops_shape *input_shapes;
} refops_compile_options;

/* `options` may be null. The executable does not need the program. */
refops_error *refops_compile(const refops_program *program,
                             const refops_compile_options *options,
                             refops_executable **executable);

/* Further options. They copy each name. */
typedef struct refops_settings refops_settings;
refops_settings *refops_settings_create(void);
void refops_settings_destroy(refops_settings *settings);
/* "INPUT=RESULT": that result is that input of the next call, and is updated in
 * place. A `*` in both pairs many. */
void refops_settings_add_state(refops_settings *settings, const char *pair);

typedef enum refops_precision {
  REFOPS_AS_GIVEN,
  REFOPS_IN_BF16,
  REFOPS_IN_INT8,
  REFOPS_IN_INT4
} refops_precision;

/* Stores the constant float weights of products in int8 or int4. */
void refops_settings_set_weights(refops_settings *settings,
                                 refops_precision precision);
/* Lets float products round their operands to bf16 or int8. */
void refops_settings_set_compute(refops_settings *settings,
                                 refops_precision precision);
/* Keeps compiled code in this folder, for later processes. Null for none. */
void refops_settings_set_cache(refops_settings *settings, const char *folder);
/* Past this size, the cache drops what has been unused for longest. */
void refops_settings_set_cache_bytes(refops_settings *settings, uint64_t bytes);

/* `options` and `settings` may be null. */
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

#ifdef __cplusplus
}
#endif

/* NOLINTEND(readability-identifier-naming) */

#endif /* REFOPS_CAPI_REFOPS_H */
