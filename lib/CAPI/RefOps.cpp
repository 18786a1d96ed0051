#include "RefOps/CAPI/RefOps.h"

#include "RefOps/Runtime/Session.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <map>
#include <mutex>

using namespace refops;

static_assert(REFOPS_F64 == static_cast<int>(ElementType::F64) &&
              REFOPS_DYNAMIC == kDynamic);

static refops_shape viewOf(const Shape &shape) {
  return {shape.size(), shape.data()};
}

static refops_tensor_info viewOf(const TensorInfo &info) {
  refops_quantization quantization{0, nullptr, nullptr, -1, 0, 0};
  if (const std::optional<Quantization> &source = info.quantization)
    quantization = {source->scales.size(),
                    source->scales.data(),
                    source->zeroPoints.data(),
                    source->axis ? static_cast<int>(*source->axis) : -1,
                    source->min,
                    source->max};
  return {info.name.c_str(), static_cast<refops_type>(info.type),
          viewOf(info.shape), quantization};
}

static refops_tensor viewOf(const NamedTensor &named) {
  const auto &[type, shape, bytes] = named.tensor;
  // A result's name is the whole of a string.
  return {named.name.begin(),
          static_cast<refops_type>(type),
          {shape.size(), shape.data()},
          bytes};
}

template <typename T>
static auto viewsOf(const std::vector<T> &values) {
  return llvm::map_to_vector<0>(values,
                                [](const T &value) { return viewOf(value); });
}

namespace {
/// Points into itself, so it cannot move.
struct SignatureView : refops_signature {
  explicit SignatureView(Signature signature) : source(std::move(signature)) {
    refops_signature::operator=({source.name.c_str(), inputViews.size(),
                                 inputViews.data(), resultViews.size(),
                                 resultViews.data()});
  }
  SignatureView(const SignatureView &) = delete;

  Signature source;
  llvm::SmallVector<refops_tensor_info, 0> inputViews = viewsOf(source.inputs);
  llvm::SmallVector<refops_tensor_info, 0> resultViews =
      viewsOf(source.results);
};
} // namespace

struct refops_error {
  std::string message;
};

struct refops_settings : SessionOptions {};

struct refops_session {
  Session session;
  SignatureView signature{session.signature()};
};

struct refops_session_state : SessionState {};

struct refops_results {
  Results results;
  llvm::SmallVector<refops_tensor, 0> tensors = viewsOf(results.tensors);
};

struct refops_program {
  Program program;
  std::vector<std::string> entries = program.entries();
  mutable std::mutex mutex = {};
  mutable std::map<std::string, SignatureView> signatures = {};
};

struct refops_executable {
  Executable executable;
  SignatureView signature{executable.signature()};
};

struct refops_plan {
  Plan plan;
  llvm::SmallVector<refops_shape, 0> shapes = viewsOf(plan.resultShapes());
};

static refops_error *toC(llvm::Error error) {
  return error ? new refops_error{llvm::toString(std::move(error))} : nullptr;
}

template <typename T, typename Handle>
static refops_error *toC(llvm::Expected<T> value, Handle **handle) {
  *handle = value ? new Handle{std::move(*value)} : nullptr;
  return toC(value.takeError());
}

static std::vector<Shape> fromC(const refops_shape *shapes, size_t count) {
  std::vector<Shape> copies;
  for (const refops_shape &shape : llvm::ArrayRef(shapes, count))
    copies.emplace_back(shape.sizes, shape.sizes + shape.rank);
  return copies;
}

const char *refops_error_message(const refops_error *error) {
  return error ? error->message.c_str() : "success";
}

void refops_error_destroy(refops_error *error) { delete error; }

size_t refops_type_bytes(refops_type type) {
  return byteWidth(static_cast<ElementType>(type));
}

static const Signature &sourceOf(const refops_signature *signature) {
  return static_cast<const SignatureView *>(signature)->source;
}

refops_error *refops_signature_find_input(const refops_signature *signature,
                                          const char *name, size_t *index) {
  return toC(sourceOf(signature).findInput(name).moveInto(*index));
}

refops_error *refops_signature_find_result(const refops_signature *signature,
                                           const char *name, size_t *index) {
  return toC(sourceOf(signature).findResult(name).moveInto(*index));
}

const char *refops_signature_dimension_name(const refops_signature *signature,
                                            const refops_tensor_info *tensor,
                                            size_t axis) {
  const Signature &source = sourceOf(signature);
  // A view shares its name's bytes with what it shows.
  for (const TensorInfo &info :
       llvm::concat<const TensorInfo>(source.inputs, source.results))
    if (info.name.c_str() == tensor->name &&
        axis < info.dimensionNames.size() && !info.dimensionNames[axis].empty())
      return info.dimensionNames[axis].c_str();
  return nullptr;
}

static SessionOptions fromC(const refops_settings *settings) {
  return settings ? *settings : refops_settings();
}

static NamedTensor fromC(const refops_tensor &tensor) {
  return {tensor.name,
          {static_cast<ElementType>(tensor.type),
           {tensor.shape.sizes, tensor.shape.rank},
           tensor.data}};
}

refops_settings *refops_settings_create() { return new refops_settings; }

void refops_settings_destroy(refops_settings *settings) { delete settings; }

refops_error *refops_settings_set(refops_settings *settings, const char *name,
                                  const char *value) {
  return toC(settings->set(name, value));
}

void refops_settings_set_cancel(refops_settings *settings,
                                int (*isCancelled)(void *), void *context) {
  settings->isCancelled = [=] { return isCancelled && isCancelled(context); };
}

refops_error *refops_session_load(const char *path,
                                  const refops_settings *settings,
                                  refops_session **session) {
  return toC(Session::load(path, fromC(settings)), session);
}

refops_error *refops_session_parse(const void *bytes, size_t size,
                                   const char *path,
                                   const refops_settings *settings,
                                   refops_session **session) {
  auto program =
      parseProgram({static_cast<const char *>(bytes), size},
                   path ? path : "<memory>", fromC(settings).forLoading());
  return toC(program ? Session::create(std::move(*program), fromC(settings))
                     : program.takeError(),
             session);
}

void refops_session_destroy(refops_session *session) { delete session; }

const refops_signature *
refops_session_signature(const refops_session *session) {
  return &session->signature;
}

void refops_session_reset(const refops_session *session) {
  session->session.reset();
}

refops_error *refops_session_run(const refops_session *session, size_t count,
                                 const refops_tensor *inputs,
                                 refops_session_state *state,
                                 refops_results **results) {
  llvm::SmallVector<NamedTensor, 8> named;
  for (const refops_tensor &input : llvm::ArrayRef(inputs, count))
    named.push_back(fromC(input));
  return toC(session->session.run(named, state), results);
}

const refops_tensor *refops_results_at(const refops_results *results,
                                       size_t index) {
  return index < results->tensors.size() ? &results->tensors[index] : nullptr;
}

const refops_tensor *refops_results_find(const refops_results *results,
                                         const char *name) {
  for (const refops_tensor &tensor : results->tensors)
    if (llvm::StringRef(name) == tensor.name)
      return &tensor;
  return nullptr;
}

void refops_results_destroy(refops_results *results) { delete results; }

refops_session_state *refops_session_state_create(const refops_session *session,
                                                  int64_t capacity) {
  return new refops_session_state{session->session.newState(
      capacity == REFOPS_DYNAMIC ? std::nullopt : std::optional(capacity))};
}

refops_error *refops_session_state_clone(const refops_session_state *state,
                                         refops_session_state **copy) {
  return toC(state->clone(), copy);
}

void refops_session_state_destroy(refops_session_state *state) { delete state; }

int64_t refops_session_state_length(const refops_session_state *state) {
  return state->length();
}

refops_error *refops_session_state_rewind(refops_session_state *state,
                                          int64_t steps) {
  return toC(state->rewind(steps));
}

void refops_session_state_reset(refops_session_state *state) { state->reset(); }

refops_error *refops_session_state_set(refops_session_state *state,
                                       const refops_tensor *value) {
  return toC(state->set(value->name, fromC(*value).tensor));
}

refops_error *refops_session_state_get(const refops_session_state *state,
                                       const char *name,
                                       refops_results **value) {
  llvm::Expected<Tensor> copy = state->get(name);
  *value = nullptr;
  if (copy) {
    auto own = std::make_shared<std::pair<std::string, Tensor>>(
        name, std::move(*copy));
    *value = new refops_results{
        {{{own->first, refops::viewOf(own->second)}}, {}, own}};
  }
  return toC(copy.takeError());
}

void refops_load_options_add_result(refops_load_options *options,
                                    const char *name) {
  options->results.emplace_back(name);
}

void refops_load_options_set_size(refops_load_options *options,
                                  const char *name, int64_t size) {
  options->sizes[name] = size;
}

void refops_load_options_allow_bytecode(refops_load_options *options,
                                        int allow) {
  options->allowsBytecode = allow;
}

void refops_load_options_map_files(refops_load_options *options, int map) {
  options->mapsFiles = map;
}

void refops_load_options_trace_layers(refops_load_options *options, int trace) {
  options->tracesLayers = trace;
}

refops_error *refops_program_load_with(const char *path,
                                       const refops_load_options *options,
                                       refops_program **program) {
  return toC(loadProgram(path, fromC(options)), program);
}

refops_error *refops_program_parse_with(const void *bytes, size_t size,
                                        const char *path,
                                        const refops_load_options *options,
                                        refops_program **program) {
  return toC(parseProgram({static_cast<const char *>(bytes), size},
                          path ? path : "<memory>", fromC(options)),
             program);
}

refops_error *refops_program_load(const char *path, refops_program **program) {
  return refops_program_load_with(path, nullptr, program);
}

refops_error *refops_program_parse(const void *bytes, size_t size,
                                   const char *path, refops_program **program) {
  return refops_program_parse_with(bytes, size, path, nullptr, program);
}

void refops_program_destroy(refops_program *program) { delete program; }

const char *refops_program_entry(const refops_program *program, size_t index) {
  return index < program->entries.size() ? program->entries[index].c_str()
                                         : nullptr;
}

refops_error *refops_program_signature(const refops_program *program,
                                       const char *entry,
                                       const refops_signature **signature) {
  *signature = nullptr;
  llvm::Expected<Signature> found = program->program.signature(entry);
  if (!found)
    return toC(found.takeError());
  std::lock_guard lock(program->mutex);
  *signature =
      &program->signatures.try_emplace(found->name, *found).first->second;
  return nullptr;
}

refops_error *refops_compile(const refops_program *program,
                             const refops_compile_options *options,
                             refops_executable **executable) {
  return refops_compile_with(program, options, nullptr, executable);
}

refops_error *refops_compile_with(const refops_program *program,
                                  const refops_compile_options *options,
                                  const refops_settings *settings,
                                  refops_executable **executable) {
  CompileOptions all = fromC(settings);
  if (options) {
    all.entry = llvm::StringRef(options->entry);
    all.cpu = llvm::StringRef(options->cpu);
    if (options->threads)
      all.threads = options->threads == REFOPS_ALL_CORES ? 0 : options->threads;
    all.profile = options->profile;
    all.inputShapes = fromC(options->input_shapes, options->input_shape_count);
  }
  return toC(program->program.compile(all), executable);
}

void refops_executable_destroy(refops_executable *executable) {
  delete executable;
}

const refops_signature *
refops_executable_signature(const refops_executable *executable) {
  return &executable->signature;
}

size_t refops_executable_states(const refops_executable *executable,
                                size_t count, refops_state *states) {
  llvm::ArrayRef<State> all = executable->executable.states();
  for (auto [index, state] : llvm::enumerate(all.take_front(count)))
    states[index] = {state.input, state.result,
                     state.axis ? static_cast<int>(*state.axis) : -1,
                     state.appends};
  return all.size();
}

refops_error *
refops_plan_create_with_capacity(const refops_executable *executable,
                                 size_t count, const refops_shape *shapes,
                                 int64_t capacity, refops_plan **plan) {
  return toC(executable->executable.plan(fromC(shapes, count), capacity), plan);
}

refops_error *refops_plan_create(const refops_executable *executable,
                                 size_t count, const refops_shape *shapes,
                                 refops_plan **plan) {
  return toC(executable->executable.plan(fromC(shapes, count)), plan);
}

void refops_plan_destroy(refops_plan *plan) { delete plan; }

const refops_shape *refops_plan_result_shapes(const refops_plan *plan) {
  return plan->shapes.data();
}

size_t refops_plan_workspace_size(const refops_plan *plan) {
  return plan->plan.workspaceSize();
}

refops_error *refops_run(const refops_executable *executable,
                         const refops_plan *plan, const void *const *inputs,
                         void *const *results, void *workspace) {
  // Its callers give no buffers for variables, so such a model is an error.
  const refops_signature &signature = executable->signature;
  return toC(executable->executable.run(
      plan->plan, {inputs, inputs ? signature.input_count : 0},
      {results, results ? signature.result_count : 0}, workspace));
}

refops_error *refops_run_with_seed(const refops_executable *executable,
                                   const refops_plan *plan,
                                   const void *const *inputs,
                                   void *const *results, void *workspace,
                                   uint64_t seed) {
  const Signature &signature = executable->signature.source;
  return toC(executable->executable.run(
      plan->plan, {inputs, inputs ? signature.inputs.size() : 0},
      {results,
       results ? signature.results.size() + signature.variables.size() : 0},
      workspace, seed));
}

size_t refops_executable_variables(const refops_executable *executable,
                                   size_t count,
                                   refops_tensor_info *variables) {
  llvm::ArrayRef<Variable> all = executable->signature.source.variables;
  for (auto [index, variable] : llvm::enumerate(all.take_front(count)))
    variables[index] = viewOf(variable.info);
  return all.size();
}

void refops_reset_variables(const refops_executable *executable,
                            void *const *variables) {
  for (const Variable &variable : executable->signature.source.variables)
    variable.reset(*variables++);
}

size_t refops_executable_kernels(const refops_executable *executable,
                                 const void *workspace, size_t capacity,
                                 refops_kernel *kernels) {
  llvm::ArrayRef<Kernel> all = executable->executable.kernels();
  std::vector<KernelTime> times;
  if (workspace)
    times = executable->executable.kernelTimes(workspace);
  times.resize(all.size());
  for (auto [index, kernel] : llvm::enumerate(all.take_front(capacity)))
    kernels[index] = {kernel.location.c_str(), kernel.description.c_str(),
                      kernel.schedule.c_str(), times[index].nanoseconds,
                      times[index].operations};
  return all.size();
}
