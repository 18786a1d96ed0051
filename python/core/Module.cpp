// refops._core. The package's _core.pyi lists what is bound here.

#include "Engine/AheadOfTime.h"
#include "Engine/CHeader.h"
#include "Engine/Cache.h"
#include "Engine/Entry.h"
#include "Engine/Outline.h"
#include "Engine/Profile.h"
#include "Engine/ProgramImpl.h"
#include "Engine/ReferenceRun.h"
#include "Engine/Settings.h"
#include "Engine/Signatures.h"
#include "Engine/Weights.h"
#include "Function.h"
#include "Loader/Open.h"
#include "Runtime/NewStates.h"
#include "Tensor/Text.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace nanobind::literals;
using llvm::StringRef;
using mlir::ref::importer::Metadata;

namespace refops::python {

namespace {
struct Opened {
  std::optional<Program> program;
  Metadata metadata;
};
} // namespace

static StringRef textOf(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

static Opened open(const nb::bytes &path,
                   const std::optional<nb::bytes> &content,
                   const LoadOptions &options) {
  StringRef name = textOf(path), bytes = content ? textOf(*content) : "";
  Opened opened;
  withoutInterpreter([&] {
    opened.program =
        orThrow(content ? openProgram(bytes, name, options, &opened.metadata)
                        : openFile(name, options, &opened.metadata));
  });
  return opened;
}

static nb::tuple describeAll(llvm::ArrayRef<TensorInfo> infos) {
  nb::list all;
  for (const TensorInfo &info : infos)
    all.append(infoFor(info));
  return nb::tuple(all);
}

static nb::tuple toPython(const Signature &signature) {
  return nb::make_tuple(describeAll(signature.inputs),
                        describeAll(signature.results));
}

static nb::object toPython(const Metadata &metadata) {
  nb::dict properties, labels;
  for (const auto &[key, value] : metadata.properties)
    properties[toPython(key)] = toPython(value);
  for (const auto &[result, keys] : metadata.labels) {
    nb::list list;
    for (const auto &key : keys)
      if (const auto *number = std::get_if<int64_t>(&key))
        list.append(*number);
      else
        list.append(toPython(std::get<std::string>(key)));
    labels[toPython(result)] = list;
  }
  return nb::module_::import_("refops.source")
      .attr("Metadata")(toPython(metadata.producer),
                        toPython(metadata.graphName), toPython(metadata.domain),
                        toPython(metadata.description),
                        toPython(metadata.graphDescription), metadata.version,
                        properties, labels);
}

static nb::tuple evaluate(const Opened &opened, const std::string &entry,
                          const nb::tuple &positional, const nb::dict &named,
                          bool withTolerances) {
  Signature signature = orThrow(opened.program->signature(entry));
  std::vector<Tensor> inputs;
  for (auto [info, given] : llvm::zip_equal(
           signature.inputs, Inputs(signature, {}).bind(positional, named))) {
    inputs.push_back(orThrow(Tensor::create(info.type, given.shape())));
    std::copy_n(given.data(), given.size(), inputs.back().data<char>());
  }
  ReferenceResults results;
  withoutInterpreter([&] {
    results =
        orThrow(runReference(*opened.program, entry, inputs, withTolerances));
  });
  nb::list arrays;
  for (auto [info, tensor] : llvm::zip(signature.results, results.tensors)) {
    TensorInfo own{info.name, tensor.type(), tensor.shape(), std::nullopt};
    nb::object array = Slot(own).allocate(toPython(tensor.shape()));
    std::copy_n(tensor.data<char>(), tensor.byteSize(),
                Borrowed::trusted(array).data());
    arrays.append(array);
  }
  return nb::make_tuple(arrays, results.tolerances);
}

/// Uses the program up, and gives the header.
static nb::str emit(Opened &opened, const CompileOptions &options,
                    const std::string &triple, const std::string &name,
                    const nb::bytes &path, int descriptor) {
  ObjectOptions object{options, triple, name,
                       namesSharedLibrary(textOf(path))
                           ? CodeFormat::SharedLibrary
                           : CodeFormat::Object};
  std::string header;
  withoutInterpreter([&] {
    llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/false);
    llvm::Expected<ObjectInfo> info =
        emitCode(std::move(*opened.program), object, out);
    out.flush();
    std::error_code unwritten = out.error();
    out.clear_error();
    llvm::raw_string_ostream text(header);
    writeHeader(orThrow(std::move(info)), text);
    orThrow(llvm::errorCodeToError(unwritten));
  });
  return toPython(header);
}

/// Gives a NumPy view of the bits, DLPack's code for their type, and its width.
/// NumPy's own reader lacks bf16, and in older versions bool and writing.
template <typename... Access>
static nb::tuple
fromDLPack(const nb::ndarray<nb::device::cpu, Access...> &array) {
  using Array = std::decay_t<decltype(array)>;
  nb::capsule owner(new Array(array), [](void *held) noexcept {
    delete static_cast<Array *>(held);
  });
  std::vector<size_t> shape(array.shape_ptr(),
                            array.shape_ptr() + array.ndim());
  nb::dlpack::dtype bits = array.dtype();
  bits.code = static_cast<uint8_t>(nb::dlpack::dtype_code::UInt);
  nb::ndarray<nb::numpy, Access...> view(array.data(), shape.size(),
                                         shape.data(), owner,
                                         array.stride_ptr(), bits);
  return nb::make_tuple(view, array.dtype().code, bits.bits);
}

/// `opened` is for a model that may need to know its sizes.
static std::vector<Shape> settle(const Function *general, const Opened *opened,
                                 const CompileOptions &options,
                                 std::vector<Shape> shapes) {
  auto resultsOf =
      [&](llvm::ArrayRef<Shape> inputs) -> llvm::Expected<std::vector<Shape>> {
    if (general) {
      llvm::Expected<Plan> plan = general->executable.plan(inputs, INT64_MAX);
      if (plan)
        return plan->resultShapes();
      if (!opened)
        return plan.takeError();
      llvm::consumeError(plan.takeError());
    }
    Program::Impl &program = opened->program->getImpl();
    std::scoped_lock lock(program.mutex);
    Weights imported(program.context);
    auto copy = specialize(program, options.entry, inputs);
    if (!copy)
      return copy.takeError();
    return shapesOf(llvm::cantFail(signatureOf(copy->entry)).results);
  };
  withoutInterpreter([&] {
    Signature signature =
        general ? general->executable.signature()
                : orThrow(opened->program->signature(options.entry));
    std::vector<State> states =
        general ? general->executable.states().vec()
                : orThrow(findStates(signature, options.states));
    orThrow(settleNewStates(signature, states, resultsOf, shapes), kInputError);
  });
  return shapes;
}

static void bindOptions(nb::module_ &module) {
  nb::enum_<Precision>(module, "Precision")
      .value("as_given", Precision::AsGiven)
      .value("bf16", Precision::BF16)
      .value("int8", Precision::Int8)
      .value("int4", Precision::Int4);
  nb::class_<LoadOptions>(module, "LoadOptions")
      .def(nb::init<>())
      .def_rw("results", &LoadOptions::results)
      .def_rw("sizes", &LoadOptions::sizes)
      .def_rw("maps_files", &LoadOptions::mapsFiles)
      .def_rw("traces_layers", &LoadOptions::tracesLayers);
  nb::class_<CompileOptions>(module, "CompileOptions")
      .def(nb::init<>())
      .def(nb::init<const CompileOptions &>())
      .def_rw("entry", &CompileOptions::entry)
      .def_rw("cpu", &CompileOptions::cpu)
      .def_rw("features", &CompileOptions::features)
      .def_rw("threads", &CompileOptions::threads)
      .def_rw("input_shapes", &CompileOptions::inputShapes)
      .def_rw("profile", &CompileOptions::profile)
      .def_rw("states", &CompileOptions::states)
      .def_rw("weights", &CompileOptions::weights)
      .def_rw("compute", &CompileOptions::compute)
      .def_rw("cache_bytes", &CompileOptions::cacheBytes)
      .def("set_cache",
           [](CompileOptions &options, const nb::bytes &folder) {
             options.cache = textOf(folder);
             return toPython(llvm::toString(checkCacheFolder(options.cache)));
           })
      .def("asks_for_useless_bf16", [](const CompileOptions &options) {
        return asksForUselessBF16(options, "");
      });
}

static void bindProgram(nb::module_ &module) {
  nb::class_<Inputs>(module, "Inputs")
      .def("bind", [](const Inputs &inputs, const nb::tuple &positional,
                      const nb::dict &named) {
        nb::list arrays;
        for (const Borrowed &input : inputs.bind(positional, named))
          arrays.append(input ? input.array() : nb::none());
        return arrays;
      });
  nb::class_<Opened>(module, "Program")
      .def_static("open", open, "path"_a, "content"_a.none(), "options"_a)
      .def("metadata",
           [](const Opened &opened) { return toPython(opened.metadata); })
      .def("digest",
           [](const Opened &opened) {
             std::string digest;
             withoutInterpreter([&] {
               std::scoped_lock lock(opened.program->getImpl().mutex);
               digest = opened.program->getImpl().digestOfFiles();
             });
             return digest;
           })
      .def("signature",
           [](const Opened &opened, const std::string &entry) {
             return toPython(orThrow(opened.program->signature(entry)));
           })
      .def("needs_sizes",
           [](const Opened &opened, const std::string &entry) {
             return !orThrow(outlineOf(*opened.program, entry)).refusal.empty();
           })
      .def("wants_sizes",
           [](const Opened &opened, const std::string &entry) {
             return orThrow(outlineOf(*opened.program, entry)).wantsSizes;
           })
      .def("inputs",
           [](const Opened &opened, const CompileOptions &options) {
             Signature signature =
                 orThrow(opened.program->signature(options.entry));
             std::vector<State> states =
                 orThrow(findStates(signature, options.states));
             nb::list positions;
             for (const State &state : states)
               positions.append(state.input);
             return nb::make_tuple(Inputs(signature, states), positions);
           })
      .def("compile",
           [](const Opened &opened, const CompileOptions &options) {
             std::optional<Executable> compiled;
             withoutInterpreter(
                 [&] { compiled = orThrow(opened.program->compile(options)); });
             return new Function(std::move(*compiled));
           })
      .def("evaluate", evaluate)
      .def("emit", emit);
}

static nb::tuple profile(const Function &function, const nb::callable &call,
                         double seconds) {
  llvm::ArrayRef<Kernel> kernels = function.executable.kernels();
  std::vector<KernelTime> times = medianTimes(
      [&] {
        call();
        return function.kernelTimes();
      },
      seconds);
  nb::list rows;
  for (auto [kernel, time] : llvm::zip_equal(kernels, times)) {
    nb::list layers;
    for (const Kernel::Layer &layer : kernel.layers)
      layers.append(nb::make_tuple(toPython(layer.name), toPython(layer.type)));
    rows.append(nb::make_tuple(nb::tuple(layers), kernel.description,
                               kernel.schedule, time.nanoseconds,
                               time.operations));
  }
  std::string table;
  llvm::raw_string_ostream out(table);
  printProfile(kernels, times, out);
  return nb::make_tuple(rows, toPython(table));
}

static void bindFunction(nb::module_ &module) {
  nb::class_<Window>(module, "Window")
      .def(nb::init<nb::object, Shape>())
      .def_ro("buffer", &Window::buffer)
      .def_rw("shape", &Window::shape);
  nb::class_<Function>(module, "Function")
      .def("call", &Function::call, "positional"_a, "named"_a, "out"_a.none(),
           "windows"_a.none(), "capacity"_a)
      .def("signature",
           [](const Function &function) {
             return toPython(function.executable.signature());
           })
      .def("states",
           [](const Function &function) {
             nb::list all;
             for (const State &state : function.executable.states())
               all.append(
                   nb::make_tuple(state.input, state.axis, state.appends));
             return all;
           })
      .def("profile", profile);
}

} // namespace refops::python

NB_MODULE(_core, module) {
  using namespace refops::python;
  nb::set_leak_warnings(false);
  translateFailures();
  module.attr("version") = REFOPS_VERSION;
  module.def("read_dlpack", fromDLPack<nb::ro>);
  module.def("write_dlpack", fromDLPack<>);
  bindOptions(module);
  bindProgram(module);
  bindFunction(module);
  module.def("settle", settle, "general"_a.none(), "program"_a.none(),
             "options"_a, "shapes"_a);
}
