// RUN: ref-opt %s --ref-check-sizes --split-input-file --verify-diagnostics | FileCheck %s

// The second product's K is traced to an argument, past the first product.
// CHECK-LABEL: @traced
// CHECK: %[[N:.*]] = tensor.dim %arg1, %c1
// CHECK: %[[SAME:.*]] = arith.cmpi eq, %[[N]], %c2
// CHECK: call @ref.check(%[[SAME]], {{.*}} "ref.batch_matmul: lhs has K = {0} but rhs has K = {1}"
// CHECK-NOT: call @ref.check
func.func @traced(%a: tensor<2x3xf32>, %b: tensor<3x?xf32>) -> tensor<2x3xf32> {
  %c = ref.batch_matmul %a, %b : (tensor<2x3xf32>, tensor<3x?xf32>) -> tensor<2x?xf32>
  %d = ref.batch_matmul %c, %a : (tensor<2x?xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %d : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @upstream_ops
// CHECK: "tensor.cast: has a size of {0} where its result type has {1}"
// CHECK: "tensor.extract_slice: index {0} is outside an axis of size {1}"
// CHECK: "tensor.pad: size {0} is negative"
// CHECK: "tensor.dim: axis {0} is outside a rank of {1}"
// CHECK: "my own"
func.func @upstream_ops(%x: tensor<?xf32>, %i: index, %fill: f32, %holds: i1) {
  %c = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
  %s = tensor.extract_slice %c[%i] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %p = tensor.pad %s low[%i] high[0] {
  ^bb0(%unused: index):
    tensor.yield %fill : f32
  } : tensor<2xf32> to tensor<?xf32>
  %n = tensor.dim %x, %i : tensor<?xf32>
  cf.assert %holds, "my own"
  return
}

// -----

// CHECK-LABEL: @never_runs
// CHECK-NOT: call @ref.check
func.func @never_runs(%x: tensor<2xf32>, %other: f32) -> f32 {
  %c2 = arith.constant 2 : index
  %size = arith.constant 1 : index
  %fits = arith.cmpi ugt, %size, %c2 : index
  %r = scf.if %fits -> f32 {
    %far = arith.constant 7 : index
    %v = tensor.extract %x[%far] : tensor<2xf32>
    scf.yield %v : f32
  } else {
    scf.yield %other : f32
  }
  return %r : f32
}

// -----

func.func @carried_tensor_grows(%x: tensor<2xf32>, %n: index) -> tensor<?xf32> {
  %c1 = arith.constant 1 : index
  %start = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
  // expected-error @+1 {{scf.for: a carried tensor changes a size from 2 to 4}}
  %r = scf.for %i = %c1 to %n step %c1 iter_args(%t = %start) -> tensor<?xf32> {
    %longer = tensor.concat dim(0) %t, %t : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    scf.yield %longer : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// -----

// The first and the last step, which are all that upstream verifies, read index 0.
func.func @index_moves_both_ways(%x: tensor<2xf32>, %init: tensor<3x3xf32>) -> tensor<3x3xf32> {
  // expected-error @+1 {{linalg.generic: index -2 is outside an axis of size 2}}
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i - j)>, affine_map<(i, j) -> (i, j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<2xf32>) outs(%init : tensor<3x3xf32>) {
  ^bb0(%in: f32, %unused: f32):
    linalg.yield %in : f32
  } -> tensor<3x3xf32>
  return %r : tensor<3x3xf32>
}

// -----

// CHECK-LABEL: @empty_window
// CHECK: return %arg2
func.func @empty_window(%x: tensor<3xf32>, %none: tensor<0xf32>, %init: tensor<1xf32>) -> tensor<1xf32> {
  %window = tensor.cast %none : tensor<0xf32> to tensor<?xf32>
  %r = linalg.conv_1d ins(%x, %window : tensor<3xf32>, tensor<?xf32>) outs(%init : tensor<1xf32>) -> tensor<1xf32>
  return %r : tensor<1xf32>
}

// -----

// A user's message is not read for a meaning.
// CHECK-LABEL: @fails_only_if_taken
// CHECK: scf.if
// CHECK: "scf.if: not taken"
func.func @fails_only_if_taken(%takes: i1) {
  %false = arith.constant false
  scf.if %takes {
    cf.assert %false, "scf.if: not taken"
  }
  return
}
