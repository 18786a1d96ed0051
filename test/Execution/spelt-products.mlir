// However a product is spelt, it runs as one, and gives the reference's results.

// DEFINE: %{entry} =
// DEFINE: %{check} = ref-runner %s --entry %{entry} --check && \
// DEFINE:   ref-runner %s --entry %{entry} --print-schedule | FileCheck %s
// CHECK: product

#lhs = affine_map<(m, n, k) -> (m, k)>
#rhs = affine_map<(m, n, k) -> (k, n)>
#sums = affine_map<(m, n, k) -> (m, n)>
#row = affine_map<(m, n, k) -> (m)>

// REDEFINE: %{entry} = fused
// RUN: %{check}
// RUN: ref-runner %s --entry fused --check --no-specialize --input-shape 7x9 --input-shape 7 --input-shape 9x20
func.func @fused(%x: tensor<?x9xf32>, %mean: tensor<?xf32>, %w: tensor<9x20xf32>) -> tensor<?x20xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x9xf32>
  %room = tensor.empty(%rows) : tensor<?x20xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%room : tensor<?x20xf32>) -> tensor<?x20xf32>
  %y = linalg.generic {indexing_maps = [#lhs, #row, #rhs, #sums], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %mean, %w : tensor<?x9xf32>, tensor<?xf32>, tensor<9x20xf32>) outs(%zeros : tensor<?x20xf32>) {
  ^bb0(%a: f32, %middle: f32, %b: f32, %sum: f32):
    %centred = arith.subf %a, %middle : f32
    %left = math.tanh %centred : f32
    %k = linalg.index 2 : index
    %even = arith.cmpi ne, %k, %c0 : index
    %right = arith.select %even, %b, %zero : f32
    %next = math.fma %left, %right, %sum : f32
    linalg.yield %next : f32
  } -> tensor<?x20xf32>
  return %y : tensor<?x20xf32>
}

// REDEFINE: %{entry} = fused_image
// RUN: %{check}
func.func @fused_image(%x: tensor<12x8xf32>, %bias: tensor<8xf32>, %w: tensor<3x8x16xf32>) -> tensor<10x16xf32> {
  %zeros = arith.constant dense<0.0> : tensor<10x16xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(p, f, i, c) -> (p + i, c)>, affine_map<(p, f, i, c) -> (c)>,
                                        affine_map<(p, f, i, c) -> (i, c, f)>, affine_map<(p, f, i, c) -> (p, f)>],
                       iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %bias, %w : tensor<12x8xf32>, tensor<8xf32>, tensor<3x8x16xf32>) outs(%zeros : tensor<10x16xf32>) {
  ^bb0(%pixel: f32, %offset: f32, %weight: f32, %sum: f32):
    %moved = arith.addf %pixel, %offset : f32
    %term = arith.mulf %moved, %weight : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> tensor<10x16xf32>
  return %y : tensor<10x16xf32>
}

// REDEFINE: %{entry} = multiply_then_reduce
// RUN: %{check}
func.func @multiply_then_reduce(%x: tensor<5x9xf32>, %w: tensor<20x9xf32>) -> tensor<5x20xf32> {
  %room = tensor.empty() : tensor<5x20x9xf32>
  %zeros = arith.constant dense<0.0> : tensor<5x20xf32>
  %a = linalg.broadcast ins(%x : tensor<5x9xf32>) outs(%room : tensor<5x20x9xf32>) dimensions = [1]
  %b = linalg.broadcast ins(%w : tensor<20x9xf32>) outs(%room : tensor<5x20x9xf32>) dimensions = [0]
  %terms = arith.mulf %a, %b : tensor<5x20x9xf32>
  %y = linalg.reduce {arith.addf} ins(%terms : tensor<5x20x9xf32>) outs(%zeros : tensor<5x20xf32>) dimensions = [2]
  return %y : tensor<5x20xf32>
}

// REDEFINE: %{entry} = given_zero_points
// RUN: %{check}
func.func @given_zero_points(%x: tensor<5x33xi8>, %w: tensor<33x20xi8>, %p: i32, %q: i32, %start: tensor<5x20xi32>) -> tensor<5x20xi32> {
  %y = linalg.quantized_matmul ins(%x, %w, %p, %q : tensor<5x33xi8>, tensor<33x20xi8>, i32, i32)
      outs(%start : tensor<5x20xi32>) -> tensor<5x20xi32>
  return %y : tensor<5x20xi32>
}

// RUN: ref-runner %s --entry depth_multiplier --check
// RUN: ref-runner %s --entry depth_multiplier --print-schedule | FileCheck %s --check-prefix=CHANNELS
// CHANNELS: product {{.*}}x15x
func.func @depth_multiplier(%x: tensor<1x6x7x5xf32>, %w: tensor<3x2x5x3xf32>, %start: tensor<1x4x6x5x3xf32>) -> tensor<1x4x6x5x3xf32> {
  %y = linalg.depthwise_conv_2d_nhwc_hwcm ins(%x, %w : tensor<1x6x7x5xf32>, tensor<3x2x5x3xf32>)
      outs(%start : tensor<1x4x6x5x3xf32>) -> tensor<1x4x6x5x3xf32>
  return %y : tensor<1x4x6x5x3xf32>
}

// RUN: ref-runner %s --entry shared_scales --check
func.func @shared_scales(%x: tensor<5x2xf32>, %start: tensor<5x2xf32>) -> (tensor<5x2xf32>, tensor<2x2xf32>) {
  %bytes = arith.constant dense<[[1, -2], [-128, 127]]> : tensor<2x2xi8>
  %scales = arith.constant dense<[0.5, -3.0]> : tensor<2xf32>
  %room = tensor.empty() : tensor<2x2xf32>
  %each = linalg.broadcast ins(%scales : tensor<2xf32>) outs(%room : tensor<2x2xf32>) dimensions = [0]
  %numbers = arith.sitofp %bytes : tensor<2x2xi8> to tensor<2x2xf32>
  %real = arith.mulf %numbers, %each : tensor<2x2xf32>
  %y = linalg.matmul ins(%x, %real : tensor<5x2xf32>, tensor<2x2xf32>) outs(%start : tensor<5x2xf32>) -> tensor<5x2xf32>
  return %y, %each : tensor<5x2xf32>, tensor<2x2xf32>
}

// RUN: ref-runner %s --entry dequantized --check
// RUN: ref-opt %s --ref-select-entry=entry=dequantized --symbol-dce --ref-normalize --canonicalize --ref-isolate-products \
// RUN:   --ref-recognize-products --canonicalize | FileCheck %s --check-prefix=BYTES
// BYTES: ref_graph.product {{.*}}xi8>
func.func @dequantized(%x: tensor<5x3xf32>, %start: tensor<5x2xf32>) -> tensor<5x2xf32> {
  %bytes = arith.constant dense<[[1, -2, 3], [-128, 127, 0]]> : tensor<2x3xi8>
  %scales = arith.constant dense<[0.5, -3.0]> : tensor<2xf32>
  %room = tensor.empty() : tensor<3x2xf32>
  %real = linalg.generic {indexing_maps = [affine_map<(k, n) -> (n, k)>, affine_map<(k, n) -> (n)>, affine_map<(k, n) -> (k, n)>],
                          iterator_types = ["parallel", "parallel"]}
      ins(%bytes, %scales : tensor<2x3xi8>, tensor<2xf32>) outs(%room : tensor<3x2xf32>) {
  ^bb0(%byte: i8, %scale: f32, %old: f32):
    %wide = arith.extsi %byte : i8 to i32
    %number = arith.sitofp %wide : i32 to f32
    %weight = arith.mulf %scale, %number : f32
    linalg.yield %weight : f32
  } -> tensor<3x2xf32>
  %y = linalg.matmul ins(%x, %real : tensor<5x3xf32>, tensor<3x2xf32>) outs(%start : tensor<5x2xf32>) -> tensor<5x2xf32>
  return %y : tensor<5x2xf32>
}

// Upstream's fusion moves a lookup, a concatenation or a rounding to bytes into the sum.
// REDEFINE: %{entry} = fused_reads
// RUN: %{check}
// RUN: ref-runner %s --entry fused_reads --check --no-specialize --print-schedule --input-shape 7 --input-shape 4x5 --input-shape 9x20 \
// RUN:   --input-shape 7x20 | FileCheck %s
// RUN: ref-runner %s --entry fused_reads --check --no-specialize --input-shape 0 --input-shape 0x5 --input-shape 9x20 --input-shape 0x20
func.func @fused_reads(%ids: tensor<?xi32>, %table: tensor<?x5xf32>, %w: tensor<9x20xi8>, %start: tensor<?x20xi32>) -> tensor<?x20xi32> {
  %five = arith.constant 5 : index
  %scale = arith.constant 100.0 : f32
  %y = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
                       iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%ids, %w : tensor<?xi32>, tensor<9x20xi8>) outs(%start : tensor<?x20xi32>) {
  ^bb0(%id: i32, %weight: i8, %sum: i32):
    %k = linalg.index 2 : index
    %is_first = arith.cmpi ult, %k, %five : index
    %real = scf.if %is_first -> f32 {
      %row = arith.index_cast %id : i32 to index
      %read = tensor.extract %table[%row, %k] : tensor<?x5xf32>
      %scaled = arith.mulf %read, %scale : f32
      scf.yield %scaled : f32
    } else {
      scf.yield %scale : f32
    }
    %byte = arith.fptosi %real : f32 to i8
    %left = arith.extsi %byte : i8 to i32
    %right = arith.extsi %weight : i8 to i32
    %term = arith.muli %left, %right : i32
    %next = arith.addi %sum, %term : i32
    linalg.yield %next : i32
  } -> tensor<?x20xi32>
  return %y : tensor<?x20xi32>
}

// Windows that also read their positions become a copy, as img2col makes.
// REDEFINE: %{entry} = counted_windows
// RUN: %{check}
func.func @counted_windows(%x: tensor<12x8xf32>, %w: tensor<3x8x16xf32>, %start: tensor<10x16xf32>) -> tensor<10x16xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(p, n, i, c) -> (p + i, c)>, affine_map<(p, n, i, c) -> (i, c, n)>, affine_map<(p, n, i, c) -> (p, n)>],
                       iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %w : tensor<12x8xf32>, tensor<3x8x16xf32>) outs(%start : tensor<10x16xf32>) {
  ^bb0(%pixel: f32, %weight: f32, %sum: f32):
    %p = linalg.index 0 : index
    %whole = arith.index_cast %p : index to i32
    %position = arith.sitofp %whole : i32 to f32
    %left = arith.addf %pixel, %position : f32
    %term = arith.mulf %left, %weight : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> tensor<10x16xf32>
  return %y : tensor<10x16xf32>
}

// Upstream's img2col, fused into its product, is a convolution again.
// RUN: ref-runner %s --entry img2col --check --print-schedule | FileCheck %s --check-prefix=WINDOWS
// WINDOWS: product 2x1x4x6x16x24
func.func @img2col(%x: tensor<1x5x8x8xf32>, %w: tensor<48x16xf32>, %start: tensor<1x24x16xf32>) -> tensor<1x24x16xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(b, p, n, k) -> (b, p floordiv 6 + k floordiv 24, p mod 6 + (k mod 24) floordiv 8, k mod 8)>,
                                        affine_map<(b, p, n, k) -> (k, n)>, affine_map<(b, p, n, k) -> (b, p, n)>],
                       iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%x, %w : tensor<1x5x8x8xf32>, tensor<48x16xf32>) outs(%start : tensor<1x24x16xf32>) {
  ^bb0(%pixel: f32, %weight: f32, %sum: f32):
    %term = arith.mulf %pixel, %weight : f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> tensor<1x24x16xf32>
  return %y : tensor<1x24x16xf32>
}
