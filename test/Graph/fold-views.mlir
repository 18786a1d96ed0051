// RUN: ref-opt %s --convert-ref-to-linalg --ref-normalize --ref-settle-sizes --canonicalize --cse \
// RUN:   --ref-recognize-products --ref-move-scales --ref-fold-views --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=linalg.generic

// CHECK-LABEL: @heads_are_read_in_place
// CHECK: %[[HEADS:.*]] = tensor.expand_shape %arg1
// CHECK: ref_graph.product {{.*}} -> (d0, d1, d3)>, {{.*}} -> (d2, d0, d3)>, {{.*}} ins(%arg0, %[[HEADS]] :
func.func @heads_are_read_in_place(%q: tensor<2x5x16xf32>, %k: tensor<7x32xf32>) -> tensor<2x5x7xf32> {
  %heads = tensor.expand_shape %k [[0], [1, 2]] output_shape [7, 2, 16] : tensor<7x32xf32> into tensor<7x2x16xf32>
  %empty = tensor.empty() : tensor<2x16x7xf32>
  %turned = linalg.transpose ins(%heads : tensor<7x2x16xf32>) outs(%empty : tensor<2x16x7xf32>) permutation = [1, 2, 0]
  %scores = ref.batch_matmul %q, %turned : (tensor<2x5x16xf32>, tensor<2x16x7xf32>) -> tensor<2x5x7xf32>
  return %scores : tensor<2x5x7xf32>
}

// The loop over six heads becomes two, the scale moves to the queries, and the
// op after the product is split too.
// CHECK-LABEL: @repeated_keys_are_read_in_place
// CHECK: linalg.generic {{.*}} ins(%arg0 :
// CHECK: arith.mulf
// CHECK: %[[SCORES:.*]] = ref_graph.product {{.*}}, %arg1 : tensor<2x3x1x16xf32>, tensor<2x16x70xf32>)
// CHECK: %[[POWERS:.*]] = linalg.generic {{.*}} ins(%[[SCORES]] : tensor<2x3x1x70xf32>)
// CHECK: tensor.collapse_shape %[[POWERS]]
func.func @repeated_keys_are_read_in_place(%q: tensor<6x1x16xf32>, %k: tensor<2x16x70xf32>) -> tensor<6x1x70xf32> {
  %empty = tensor.empty() : tensor<2x3x16x70xf32>
  %copies = linalg.broadcast ins(%k : tensor<2x16x70xf32>) outs(%empty : tensor<2x3x16x70xf32>) dimensions = [1]
  %keys = tensor.collapse_shape %copies [[0, 1], [2], [3]] : tensor<2x3x16x70xf32> into tensor<6x16x70xf32>
  %room = tensor.empty() : tensor<6x16x70xf32>
  %half = arith.constant 0.5 : f32
  %scaled = linalg.map ins(%keys : tensor<6x16x70xf32>) outs(%room : tensor<6x16x70xf32>) (%key: f32, %old: f32) {
    %new = arith.mulf %key, %half : f32
    linalg.yield %new : f32
  }
  %scores = ref.batch_matmul %q, %scaled : (tensor<6x1x16xf32>, tensor<6x16x70xf32>) -> tensor<6x1x70xf32>
  %powers = math.exp %scores : tensor<6x1x70xf32>
  return %powers : tensor<6x1x70xf32>
}

// CHECK-LABEL: @k_is_never_split
// CHECK: linalg.generic
// CHECK: %[[MERGED:.*]] = tensor.collapse_shape
// CHECK: ref_graph.product {{.*}} ins(%[[MERGED]], %arg1 :
func.func @k_is_never_split(%x: tensor<2x5x16xf32>, %w: tensor<32x8xf32>) -> tensor<5x8xf32> {
  %empty = tensor.empty() : tensor<5x2x16xf32>
  %turned = linalg.transpose ins(%x : tensor<2x5x16xf32>) outs(%empty : tensor<5x2x16xf32>) permutation = [1, 0, 2]
  %merged = tensor.collapse_shape %turned [[0], [1, 2]] : tensor<5x2x16xf32> into tensor<5x32xf32>
  %y = ref.batch_matmul %merged, %w : (tensor<5x32xf32>, tensor<32x8xf32>) -> tensor<5x8xf32>
  return %y : tensor<5x8xf32>
}

// CHECK-LABEL: @equal_batches_need_no_broadcast
// CHECK-NOT: extract_slice
// CHECK: ref_graph.product
// CHECK-NOT: extract_slice
// CHECK: ref_graph.product
func.func @equal_batches_need_no_broadcast(%x: tensor<?x4x4xf32>) -> tensor<?x4x4xf32> {
  %square = ref.batch_matmul %x, %x : (tensor<?x4x4xf32>, tensor<?x4x4xf32>) -> tensor<?x4x4xf32>
  %cube = ref.batch_matmul %square, %x : (tensor<?x4x4xf32>, tensor<?x4x4xf32>) -> tensor<?x4x4xf32>
  return %cube : tensor<?x4x4xf32>
}

// A loop of one step has its size from the input, not from a strided result.
// CHECK-LABEL: @keeps_the_size_of_a_loop
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0) -> ({{.*}}d0{{.*}})>, affine_map<(d0) -> (d0 * 2)>]
func.func @keeps_the_size_of_a_loop(%x: tensor<1xi32>, %y: tensor<2xi32>) -> tensor<2xi32> {
  %square = tensor.expand_shape %x [[0, 1]] output_shape [1, 1] : tensor<1xi32> into tensor<1x1xi32>
  %z = linalg.generic {indexing_maps = [affine_map<(i) -> (0, i)>, affine_map<(i) -> (i * 2)>], iterator_types = ["reduction"]}
      ins(%square : tensor<1x1xi32>) outs(%y : tensor<2xi32>) {
  ^bb0(%in: i32, %out: i32):
    %sum = arith.addi %in, %out : i32
    linalg.yield %sum : i32
  } -> tensor<2xi32>
  return %z : tensor<2xi32>
}
