// oneDNN: every optimized implementation of matmul, inner product and 1x1
// convolution, with weights reordered ahead and the epilogue fused.

#include "Contender.h"

#include <dnnl.hpp>
#include <omp.h>

using namespace bench;
using dnnl::memory;
using DataType = memory::data_type;
using Layout = memory::format_tag;

static DataType dataTypeOf(const refops::Tensor &tensor) {
  switch (tensor.type()) {
  case refops::ElementType::BF16:
    return DataType::bf16;
  case refops::ElementType::I8:
    return DataType::s8;
  case refops::ElementType::U8:
    return DataType::u8;
  default:
    return DataType::f32;
  }
}

namespace {

/// A primitive with its arguments, and the owner of their memory.
struct Call {
  dnnl::primitive primitive;
  dnnl::stream stream;
  std::vector<dnnl_exec_arg_t> arguments;
  std::vector<memory> memories;
  std::vector<std::shared_ptr<refops::Buffer>> buffers;

  memory bind(int argument, const memory::desc &layout, void *data) {
    memories.emplace_back(layout, stream.get_engine(), data);
    arguments.push_back({argument, memories.back().get()});
    return memories.back();
  }

  memory bindNew(int argument, const memory::desc &layout) {
    buffers.push_back(allocate(layout.get_size()));
    return bind(argument, layout, buffers.back()->data());
  }

  float *bindFloats(int argument, const memory::desc &layout) {
    return static_cast<float *>(bindNew(argument, layout).get_data_handle());
  }
};

class Variants {
public:
  Variants(Problem &problem, int threads) : problem(problem), threads(threads) {
    // A primitive is made for the number of threads that it will run on.
    omp_set_num_threads(threads);
    addMatmuls();
    if (problem.isLayer) {
      addInnerProducts();
      addConvolutions();
    }
  }

  std::vector<Contender> found;

private:
  void addMatmuls();
  void addInnerProducts();
  void addConvolutions();
  dnnl::primitive_attr attributes(int columnAxis) const;
  void addImplementations(const std::string &kind, dnnl::primitive_desc options,
                          const memory::desc &givenRhs);

  static memory::desc describe(const refops::Tensor &tensor,
                               const memory::dims &sizes, Layout layout) {
    return {sizes, dataTypeOf(tensor), layout};
  }
  memory::desc biasVector() const {
    return {{problem.n}, DataType::f32, Layout::a};
  }
  bool hasScales() const { return dataTypeOf(problem.rhs) == DataType::s8; }

  Problem &problem;
  int threads;
  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
};

} // namespace

constexpr bool kAllowEmpty = true;

dnnl::primitive_attr Variants::attributes(int columnAxis) const {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  if (hasScales())
    attributes.set_scales_mask(DNNL_ARG_WEIGHTS,
                               problem.isLayer ? 1 << columnAxis : 0);
  if (problem.types == Types::Q8Weights)
    attributes.set_fpmath_mode(dnnl::fpmath_mode::strict, true);
  // Saturating to u8 is a ReLU already.
  if (problem.isLayer && problem.types != Types::Int8) {
    dnnl::post_ops relu;
    relu.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
    attributes.set_post_ops(relu);
  }
  return attributes;
}

void Variants::addImplementations(const std::string &kind,
                                  dnnl::primitive_desc options,
                                  const memory::desc &givenRhs) {
  for (bool more = bool(options); more; more = options.next_impl()) {
    llvm::StringRef name = options.impl_info_str();
    if (name.contains("ref"))
      continue;
    auto call = std::make_shared<Call>();
    call->primitive = dnnl::primitive(options);
    call->stream = dnnl::stream(engine);
    call->bind(DNNL_ARG_SRC, options.src_desc(0), problem.lhs.data());
    call->bind(DNNL_ARG_DST, options.dst_desc(0), problem.result.data());
    call->bindNew(DNNL_ARG_SCRATCHPAD, options.scratchpad_desc());
    if (problem.isLayer) {
      memory given(givenRhs, engine, problem.rhs.data());
      memory packed = call->bindNew(DNNL_ARG_WEIGHTS, options.weights_desc(0));
      dnnl::reorder(given, packed).execute(call->stream, given, packed);
      // oneDNN adds the bias after scaling.
      float *bias = call->bindFloats(DNNL_ARG_BIAS, options.weights_desc(1));
      for (int64_t i = 0; i < problem.n; ++i)
        bias[i] = problem.bias.get(i) *
                  (problem.types == Types::Int8 ? problem.scales[i] : 1);
    } else {
      call->bind(DNNL_ARG_WEIGHTS, givenRhs, problem.rhs.data());
    }
    if (hasScales()) {
      int64_t count = problem.isLayer ? problem.n : 1;
      std::copy_n(problem.scales.begin(), count,
                  call->bindFloats(DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS,
                                   {{count}, DataType::f32, Layout::a}));
    }
    // The C entry point takes the arguments without copying a map of them.
    auto run = [call] {
      dnnl_primitive_execute(call->primitive.get(), call->stream.get(),
                             call->arguments.size(), call->arguments.data());
    };
    found.push_back({kind + " " + name.str(), run,
                     [count = threads] { omp_set_num_threads(count); }});
  }
}

void Variants::addMatmuls() {
  int64_t batch = problem.batch, m = problem.m, n = problem.n, k = problem.k;
  if (!problem.isLayer) {
    memory::desc rhs =
        describe(problem.rhs, {batch, k, n},
                 problem.transposeRhs ? Layout::acb : Layout::abc);
    addImplementations(
        "matmul",
        dnnl::matmul::primitive_desc(
            engine, describe(problem.lhs, {batch, m, k}, Layout::abc), rhs,
            describe(problem.result, {batch, m, n}, Layout::abc), attributes(2),
            kAllowEmpty),
        rhs);
    return;
  }
  std::pair<const char *, Layout> layouts[] = {{"matmul", Layout::any},
                                               {"matmul [K, N]", Layout::ab},
                                               {"matmul [N, K]", Layout::ba}};
  for (auto [kind, layout] : layouts)
    addImplementations(
        kind,
        dnnl::matmul::primitive_desc(
            engine, describe(problem.lhs, {m, k}, Layout::ab),
            describe(problem.rhs, {k, n}, layout),
            memory::desc({1, n}, DataType::f32, Layout::ab),
            describe(problem.result, {m, n}, Layout::ab), attributes(1),
            kAllowEmpty),
        describe(problem.rhs, {k, n},
                 problem.transposeRhs ? Layout::ba : Layout::ab));
}

void Variants::addInnerProducts() {
  int64_t m = problem.m, n = problem.n, k = problem.k;
  addImplementations("inner_product",
                     dnnl::inner_product_forward::primitive_desc(
                         engine, dnnl::prop_kind::forward_inference,
                         describe(problem.lhs, {m, k}, Layout::ab),
                         describe(problem.rhs, {n, k}, Layout::any),
                         biasVector(),
                         describe(problem.result, {m, n}, Layout::ab),
                         attributes(0), kAllowEmpty),
                     describe(problem.rhs, {n, k},
                              problem.transposeRhs ? Layout::ab : Layout::ba));
}

void Variants::addConvolutions() {
  int64_t m = problem.m, n = problem.n, k = problem.k;
  addImplementations(
      "convolution",
      dnnl::convolution_forward::primitive_desc(
          engine, dnnl::prop_kind::forward_inference,
          dnnl::algorithm::convolution_direct,
          describe(problem.lhs, {1, k, m}, Layout::nwc),
          describe(problem.rhs, {n, k, 1}, Layout::any), biasVector(),
          describe(problem.result, {1, n, m}, Layout::nwc), {1}, {0}, {0},
          attributes(0), kAllowEmpty),
      describe(problem.rhs, {n, k, 1},
               problem.transposeRhs ? Layout::oiw : Layout::wio));
}

std::vector<Contender> bench::oneDnnVariants(Problem &problem, int threads) {
  return Variants(problem, threads).found;
}
