#include "RefOps/CAPI/RefOps.h"

#include "RefOps/Loader/Loader.h"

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

template <typename T>
static auto viewsOf(const std::vector<T> &values) {
  return llvm::map_to_vector<0>(values,
                                [](const T &value) { return viewOf(value); });
}

namespace {
/// Points into itself, so it cannot move.
struct SignatureView {
  explicit SignatureView(Signature signature) : source(std::move(signature)) {}
  SignatureView(const SignatureView &) = delete;

  Signature source;
  llvm::SmallVector<refops_tensor_info, 0> inputs = viewsOf(source.inputs);
  llvm::SmallVector<refops_tensor_info, 0> results = viewsOf(source.results);
  refops_signature view{source.name.c_str(), inputs.size(), inputs.data(),
                        results.size(), results.data()};
};
} // namespace

struct refops_error {
  std::string message;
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

refops_error *refops_program_load(const char *path, refops_program **program) {
  return toC(loadProgram(path), program);
}

refops_error *refops_program_parse(const void *bytes, size_t size,
                                   const char *path, refops_program **program) {
  llvm::StringRef text(static_cast<const char *>(bytes), size);
  return toC(path ? parseProgram(text, path) : parseProgram(text), program);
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
      &program->signatures.try_emplace(found->name, *found).first->second.view;
  return nullptr;
}

refops_error *refops_compile(const refops_program *program,
                             const refops_compile_options *options,
                             refops_executable **executable) {
  CompileOptions settings;
  if (options) {
    settings.entry = llvm::StringRef(options->entry);
    settings.cpu = llvm::StringRef(options->cpu);
    if (options->threads)
      settings.threads =
          options->threads == REFOPS_ALL_CORES ? 0 : options->threads;
    settings.profile = options->profile;
    settings.inputShapes =
        fromC(options->input_shapes, options->input_shape_count);
  }
  return toC(program->program.compile(settings), executable);
}

void refops_executable_destroy(refops_executable *executable) {
  delete executable;
}

const refops_signature *
refops_executable_signature(const refops_executable *executable) {
  return &executable->signature.view;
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
  const refops_signature &signature = executable->signature.view;
  return toC(executable->executable.run(
      plan->plan, {inputs, inputs ? signature.input_count : 0},
      {results, results ? signature.result_count : 0}, workspace));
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
