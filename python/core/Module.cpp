// refops._core. The package's _core.pyi lists what is bound here.

#include "Entries/Signatures.h"
#include "Export/AheadOfTime.h"
#include "Function.h"
#include "Inspect/Profile.h"
#include "Inspect/ReferenceRun.h"
#include "Loader/Open.h"
#include "Program/ProgramImpl.h"
#include "Program/Settings.h"
#include "Program/Specialize.h"
#include "RefOps/Engine/Cancellation.h"
#include "Runtime/Cache.h"
#include "Session/Waiting.h"
#include "Support/Main.h"
#include "Tensor/Text.h"

#include "llvm/ADT/ScopeExit.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <malloc.h>
#include <unistd.h>

using namespace nanobind::literals;
using llvm::StringRef;
using mlir::ref::importer::Metadata;

namespace refops::python {

namespace {
struct Opened {
  Program program;
  Metadata metadata;
  std::string digest;
};
} // namespace

static StringRef textOf(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

/// From a list of values for each flag.
static SessionOptions optionsOf(const nb::dict &flags) {
  SessionOptions options;
  for (auto [name, values] : flags)
    for (nb::handle value : values)
      orThrow(options.set(nb::str(name).c_str(), textOf(nb::bytes(value))),
              kInputError);
  options.isCancelled = [] {
    // Python handles signals on its first thread alone.
    if (gettid() != getpid())
      return false;
    nb::gil_scoped_acquire interpreter;
    return PyErr_Occurred() || PyErr_CheckSignals() != 0;
  };
  return options;
}

static Opened open(const nb::bytes &path,
                   const std::optional<nb::bytes> &content,
                   const nb::dict &flags) {
  SessionOptions options = optionsOf(flags);
  auto read =
      [options, name = textOf(path).str(),
       bytes = content ? std::optional(textOf(*content))
                       : std::nullopt](const auto &) -> llvm::Expected<Opened> {
    Metadata metadata;
    auto program =
        bytes ? openProgram(*bytes, name, options.forLoading(), &metadata)
              : openFile(name, options.forLoading(), &metadata);
    if (!program)
      return program.takeError();
    std::string digest = program->getImpl().digestOfFiles();
    return Opened{std::move(*program), metadata, digest};
  };
  auto opened = withoutInterpreter(
      [&] { return waitFor<Opened>("loading", options, read); });
  // Work that was cancelled may still be reading it.
  if (content && PyErr_Occurred())
    content->inc_ref();
  return orThrow(std::move(opened));
}

/// Gives a function from the key of a GGUF file's setting to its JSON.
static nb::object openSettings(const nb::bytes &path) {
  Metadata metadata = orThrow(metadataOfFile(textOf(path)));
  if (!metadata.jsonOf)
    orThrow(
        llvm::createFileError(printable(textOf(path)),
                              llvm::createStringError("this is no GGUF file")));
  return nb::cpp_function([jsonOf = metadata.jsonOf](const std::string &key) {
    return toPython(jsonOf(key));
  });
}

/// Uses the program up.
static Function *compile(Opened &opened, const nb::dict &flags) {
  SessionOptions options = optionsOf(flags);
  bool mayCompile =
      orThrow(summaryOf(opened.program, options.entry)).wantsSizes;
  Session session = orThrow(withoutInterpreter([&] {
    // glibc would keep what the compiler's threads have freed.
    llvm::scope_exit giveBack([] { malloc_trim(0); });
    return Session::create(std::move(opened.program), options);
  }));
  return new Function(std::move(session), mayCompile);
}

static nb::object toPython(const Tensor &tensor) {
  nb::object array =
      Slot({"", tensor.type(), {}, std::nullopt}).allocate(tensor.shape());
  std::copy_n(tensor.data<char>(), tensor.byteSize(),
              Borrowed::trusted(array).data());
  return array;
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

static nb::tuple evaluate(const Opened &opened, const nb::dict &flags,
                          const nb::tuple &positional, const nb::dict &named,
                          const SessionState &state) {
  SessionOptions options = optionsOf(flags);
  Signature signature = orThrow(opened.program.signature(options.entry));
  std::vector<Tensor> inputs;
  for (auto [info, given] : llvm::zip_equal(
           signature.inputs, Inputs(signature, {}).bind(positional, named))) {
    inputs.push_back(orThrow(Tensor::create(info.type, given.shape())));
    std::copy_n(given.data(), given.size(), inputs.back().data<char>());
  }
  std::vector<Tensor> variables;
  variables.reserve(signature.variables.size());
  for (const Variable &variable : signature.variables)
    variables.push_back(orThrow(state.has(variable.info.name)
                                    ? state.get(variable.info.name)
                                    : initialValue(variable)));
  ReferenceResults results = orThrow(withoutInterpreter([&] {
    return runReference(opened.program, options.entry, inputs, true,
                        options.seed.value_or(0), variables);
  }));
  nb::list arrays;
  for (const Tensor &tensor : results.tensors)
    arrays.append(toPython(tensor));
  return nb::make_tuple(arrays, results.tolerances);
}

/// Uses the program up, and gives the header.
static nb::str emit(Opened &opened, const nb::dict &flags,
                    const std::string &triple, const std::string &name,
                    const nb::bytes &path, int descriptor) {
  ObjectOptions object{optionsOf(flags), triple, name,
                       namesSharedLibrary(textOf(path))
                           ? CodeFormat::SharedLibrary
                           : CodeFormat::Object};
  std::string header;
  withoutInterpreter([&] {
    llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/false);
    llvm::Expected<std::string> text =
        emitCode(std::move(opened.program), object, out);
    out.flush();
    std::error_code unwritten = out.error();
    out.clear_error();
    header = orThrow(std::move(text));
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

static void bindProgram(nb::module_ &module) {
  nb::class_<Opened>(module, "Program")
      .def_static("open", open, "path"_a, "content"_a.none(), "flags"_a)
      .def_ro("digest", &Opened::digest)
      .def("metadata",
           [](const Opened &opened) { return toPython(opened.metadata); })
      .def("signature",
           [](const Opened &opened, const std::string &entry) {
             return toPython(orThrow(opened.program.signature(entry)));
           })
      .def("compile", compile)
      .def("evaluate", evaluate)
      .def("emit", emit);
  module.def("open_settings", openSettings);
  module.def("check_cache", [](const nb::bytes &folder) {
    return toPython(llvm::toString(checkCacheFolder(textOf(folder).str())));
  });
  module.def("asks_for_useless_bf16", [](const nb::dict &flags) {
    return asksForUselessBF16(optionsOf(flags), "");
  });
}

static nb::tuple profile(Function &function, const nb::tuple &positional,
                         const nb::dict &named, const SessionState &state) {
  KernelTimes last;
  std::vector<KernelTime> times = medianTimes(
      [&] {
        SessionState copy = orThrow(state.clone());
        function.call(positional, named, nb::none(), &copy, nb::none(), &last);
        return last.times;
      },
      /*seconds=*/0.2);
  llvm::ArrayRef<Kernel> kernels = last.code->kernels();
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

static void setState(SessionState &state, const std::string &name,
                     nb::handle value) {
  for (const TensorInfo &info : state.inputs()) {
    if (info.name != name)
      continue;
    Borrowed array = Borrowed::checked(value, Slot(info), /*isWritten=*/false);
    return orThrow(state.set(name, {info.type, array.shape(), array.data()}),
                   kInputError);
  }
  orThrow(state.set(name, {}), kInputError);
}

/// Views of states of IEEE floats, which have had a call.
static nb::list share(const SessionState &state) {
  nb::list views;
  for (const auto &[buffer, used] : state.share()) {
    using Owner = std::shared_ptr<Tensor>;
    nb::capsule owner(new Owner(buffer), [](void *held) noexcept {
      delete static_cast<Owner *>(held);
    });
    llvm::SmallVector<size_t> shape(used.begin(), used.end());
    llvm::SmallVector<int64_t> strides(shape.size(), 1);
    for (size_t axis = shape.size(); axis > 1; --axis)
      strides[axis - 2] = strides[axis - 1] * buffer->shape()[axis - 1];
    nb::dlpack::dtype type = nb::dtype<float>();
    type.bits = 8 * byteWidth(buffer->type());
    views.append(nb::ndarray<nb::numpy>(buffer->data(), shape.size(),
                                        shape.data(), owner, strides.data(),
                                        type));
  }
  return views;
}

/// The command takes the process over.
static void runTool(const std::string &name,
                    const std::vector<nb::bytes> &words) {
  std::vector<const char *> argv;
  argv.reserve(words.size() + 1);
  for (const nb::bytes &word : words)
    argv.push_back(word.c_str());
  argv.push_back(nullptr);
  llvm::remove_fatal_error_handler();
  llvm::remove_bad_alloc_error_handler();
  auto main = name == "ref-runner" ? runnerMain : compileMain;
  std::exit(main(static_cast<int>(words.size()), argv.data()));
}

static void bindFunction(nb::module_ &module) {
  nb::class_<SessionState>(module, "State")
      .def("length", &SessionState::length)
      .def("reset", &SessionState::reset)
      .def("rewind",
           [](SessionState &state, int64_t steps) {
             orThrow(state.rewind(steps), kInputError);
           })
      .def("clone",
           [](const SessionState &state) { return orThrow(state.clone()); })
      .def("names",
           [](const SessionState &state) {
             nb::list names;
             for (const TensorInfo &info : state.inputs())
               if (state.has(info.name))
                 names.append(toPython(info.name));
             return names;
           })
      .def("get",
           [](const SessionState &state, const std::string &name) {
             return toPython(orThrow(state.get(name)));
           })
      .def("set", setState)
      .def("share", share);
  nb::class_<Function>(module, "Function")
      .def(
          "call",
          [](Function &function, const nb::tuple &positional,
             const nb::dict &named, nb::handle out, SessionState *state,
             nb::handle ends, nb::handle first) {
            Cancellation cancellation([ends] {
              if (ends.is_none())
                return false;
              nb::gil_scoped_acquire interpreter;
              // No exception may pass through compiled code.
              nb::object says = nb::steal(PyObject_CallNoArgs(ends.ptr()));
              return !says.is_valid() || PyObject_IsTrue(says.ptr()) != 0;
            });
            return function.call(positional, named, out, state, first);
          },
          "positional"_a, "named"_a, "out"_a.none(), "state"_a.none(),
          "ends"_a.none() = nb::none(), "first"_a.none() = nb::none())
      .def("start",
           [](const Function &function, const nb::tuple &positional,
              const nb::dict &named, SessionState &state) {
             BorrowedList given = function.inputs.bind(positional, named);
             orThrow(withoutInterpreter([&] {
                       return function.session.start(
                           function.inputs.viewsOf(given), state);
                     }),
                     kInputError);
           })
      .def("signature",
           [](const Function &function) {
             return toPython(function.session.signature());
           })
      .def("states",
           [](const Function &function) {
             nb::list positions;
             for (const State &state : function.session.states())
               positions.append(state.input);
             return positions;
           })
      .def(
          "new_state",
          [](const Function &function, std::optional<int64_t> capacity) {
            return function.session.newState(capacity);
          },
          "capacity"_a.none())
      .def("has_variables",
           [](const Function &function) {
             return !function.session.signature().variables.empty();
           })
      .def("variables",
           [](const Function &function) {
             return orThrow(withoutInterpreter(
                 [&] { return function.session.variables(); }));
           })
      .def("reset",
           [](const Function &function) {
             withoutInterpreter([&] { function.session.reset(); });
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
  module.def("run_tool", runTool);
  bindProgram(module);
  bindFunction(module);
}
