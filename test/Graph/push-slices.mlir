// RUN: ref-opt %s --linalg-generalize-named-ops --ref-recognize-products --ref-push-slices --canonicalize \
// RUN:   | FileCheck %s

// Both readers of the product want its last row.
// CHECK-LABEL: @last_row
// CHECK: %[[ROW:.*]] = tensor.extract_slice %arg0[%{{.*}}, 0] [1, 8]
// CHECK: ref_graph.product {{.*}} ins(%[[ROW]], %arg1 : tensor<1x8xf32>, tensor<8x4xf32>)
// CHECK-NOT: tensor<?x4xf32>
func.func @last_row(%x: tensor<?x8xf32>, %w: tensor<8x4xf32>, %rows: index) -> tensor<4xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty(%rows) : tensor<?x4xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x4xf32>) -> tensor<?x4xf32>
  %y = linalg.matmul ins(%x, %w : tensor<?x8xf32>, tensor<8x4xf32>) outs(%zeros : tensor<?x4xf32>) -> tensor<?x4xf32>
  %e = linalg.exp ins(%y : tensor<?x4xf32>) outs(%empty : tensor<?x4xf32>) -> tensor<?x4xf32>
  %z = linalg.add ins(%y, %e : tensor<?x4xf32>, tensor<?x4xf32>) outs(%empty : tensor<?x4xf32>) -> tensor<?x4xf32>
  %one = arith.constant 1 : index
  %last = arith.subi %rows, %one : index
  %row = tensor.extract_slice %z[%last, 0] [1, 4] [1, 1] : tensor<?x4xf32> to tensor<4xf32>
  return %row : tensor<4xf32>
}

// Only along the columns do they agree.
// CHECK-LABEL: @readers_differ
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<6x2xf32>)
func.func @readers_differ(%x: tensor<6x8xf32>) -> (tensor<1x2xf32>, tensor<1x2xf32>) {
  %e = linalg.exp ins(%x : tensor<6x8xf32>) outs(%x : tensor<6x8xf32>) -> tensor<6x8xf32>
  %a = tensor.extract_slice %e[0, 1] [1, 2] [1, 3] : tensor<6x8xf32> to tensor<1x2xf32>
  %b = tensor.extract_slice %e[5, 1] [1, 2] [1, 3] : tensor<6x8xf32> to tensor<1x2xf32>
  return %a, %b : tensor<1x2xf32>, tensor<1x2xf32>
}

// CHECK-LABEL: @gather
// CHECK: tensor.extract_slice %arg0[%{{.*}}, 0] [1, 8]
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<1x8xf32>)
// CHECK: math.exp
func.func @gather(%x: tensor<6x8xf32>, %position: tensor<i64>) -> tensor<8xf32> {
  %e = linalg.exp ins(%x : tensor<6x8xf32>) outs(%x : tensor<6x8xf32>) -> tensor<6x8xf32>
  %empty = tensor.empty() : tensor<8xf32>
  %row = linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%position : tensor<i64>) outs(%empty : tensor<8xf32>) {
  ^bb0(%at: i64, %unused: f32):
    %i = arith.index_cast %at : i64 to index
    %j = linalg.index 0 : index
    %element = tensor.extract %e[%i, %j] : tensor<6x8xf32>
    linalg.yield %element : f32
  } -> tensor<8xf32>
  return %row : tensor<8xf32>
}

// The position follows from the tensor itself.
// CHECK-LABEL: @own_position
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<6xi64>)
func.func @own_position(%x: tensor<6xi64>) -> tensor<1xi64> {
  %y = linalg.add ins(%x, %x : tensor<6xi64>, tensor<6xi64>) outs(%x : tensor<6xi64>) -> tensor<6xi64>
  %first = arith.constant 0 : index
  %at = tensor.extract %y[%first] : tensor<6xi64>
  %i = arith.index_cast %at : i64 to index
  %part = tensor.extract_slice %y[%i] [1] [1] : tensor<6xi64> to tensor<1xi64>
  return %part : tensor<1xi64>
}

// CHECK-LABEL: @read_in_a_loop
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<6xf32>)
func.func @read_in_a_loop(%x: tensor<6xf32>, %start: tensor<1xf32>, %from: index, %to: index) -> tensor<1xf32> {
  %e = linalg.exp ins(%x : tensor<6xf32>) outs(%x : tensor<6xf32>) -> tensor<6xf32>
  %one = arith.constant 1 : index
  %sum = scf.for %i = %from to %to step %one iter_args(%before = %start) -> tensor<1xf32> {
    %part = tensor.extract_slice %e[%i] [1] [1] : tensor<6xf32> to tensor<1xf32>
    %after = arith.addf %before, %part : tensor<1xf32>
    scf.yield %after : tensor<1xf32>
  }
  return %sum : tensor<1xf32>
}
