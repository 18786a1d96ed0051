// RUN: ref-opt %s --ref-bind-buffers | FileCheck %s

// CHECK-LABEL: @static(%arg0: memref<f32>, %arg1: memref<i32>, %arg2: memref<f32>, %arg3: memref<i32>, %arg4: memref<i8>) -> i32
// CHECK-SAME: type = (tensor<2x3xf32>, tensor<i32>) -> (tensor<2x3xf32>, tensor<i32>)
// CHECK: memref.reinterpret_cast %arg0 to offset: [0], sizes: [2, 3], strides: [3, 1]
// CHECK-COUNT-2: bufferization.materialize_in_destination
// CHECK: return %c0_i32
func.func @static(%x: tensor<2x3xf32>, %scalar: i32) -> (tensor<?x3xf32>, i32) {
  %loose = tensor.cast %x : tensor<2x3xf32> to tensor<?x3xf32>
  return %loose, %scalar : tensor<?x3xf32>, i32
}

// CHECK-LABEL: @dynamic(%arg0: memref<5xi64>, %arg1: memref<f32>, %arg2: memref<f32>, %arg3: memref<i8>) -> i32
// CHECK: memref.load %arg0[%c3]
// CHECK: arith.muli
// CHECK: memref.store {{.*}}, %arg0[%c4]
func.func @dynamic(%x: tensor<?x3xf32>) -> tensor<?xf32> {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x3xf32> into tensor<?xf32>
  return %flat : tensor<?xf32>
}
