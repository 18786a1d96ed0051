// RUN: ref-opt %s --ref-prevent-traps --canonicalize | FileCheck %s

// CHECK-LABEL: @divisors
// CHECK: %[[ZERO:.*]] = arith.cmpi eq, %arg1, %c0_i32
// CHECK: %[[SAFE:.*]] = arith.select %[[ZERO]], %c1_i32, %arg1
// CHECK: arith.remui %arg0, %[[SAFE]]
// CHECK-NEXT: arith.divsi %arg0, %c3_i32
func.func @divisors(%a: i32, %b: i32) -> (i32, i32) {
  %c3 = arith.constant 3 : i32
  %r = arith.remui %a, %b : i32
  %q = arith.divsi %a, %c3 : i32
  return %r, %q : i32, i32
}

// The column stays a plain loop index, so that its loads stay contiguous.
// CHECK-LABEL: @indices
// CHECK: call @ref.check({{.*}} "tensor.extract: index {0} is outside an axis of size {1}"
// CHECK: linalg.generic
// CHECK: %[[COLUMN:.*]] = linalg.index 0
// CHECK: %[[ROW:.*]] = arith.minui %arg1, %c4
// CHECK: tensor.extract %arg0[%[[ROW]], %[[COLUMN]]]
func.func @indices(%table: tensor<5x?xf32>, %row: index, %init: tensor<8xf32>) -> tensor<8xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%init : tensor<8xf32>) {
  ^bb0(%unused: f32):
    %column = linalg.index 0 : index
    %value = tensor.extract %table[%row, %column] : tensor<5x?xf32>
    linalg.yield %value : f32
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}
