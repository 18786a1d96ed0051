// RUN: ref-opt %s --ref-normalize | FileCheck %s

!t = tensor<2x2xf32>

// CHECK-LABEL: @named_and_elementwise
// CHECK: linalg.generic {{.*}}"reduction"{{.*}} {ref.schedule = {rows = 2 : i64}}
// CHECK: linalg.generic
// CHECK: math.exp {{.*}} : f32
func.func @named_and_elementwise(%x: !t) -> !t {
  %m = linalg.matmul {ref.schedule = {rows = 2}} ins(%x, %x : !t, !t) outs(%x : !t) -> !t
  %e = math.exp %m : !t
  return %e : !t
}

// CHECK-LABEL: @softmax
// CHECK-NOT: linalg.softmax
// CHECK: math.exp
// CHECK: arith.divf
func.func @softmax(%x: !t) -> !t {
  %s = linalg.softmax dimension(1) ins(%x : !t) outs(%x : !t) -> !t
  return %s : !t
}

// CHECK-LABEL: @pad_concat_reshape
// CHECK: linalg.fill ins(%arg1 : f32)
// CHECK-COUNT-3: tensor.insert_slice
// CHECK: tensor.collapse_shape
// CHECK: tensor.expand_shape {{.*}} into tensor<2x5xf32>
func.func @pad_concat_reshape(%x: !t, %fill: f32, %shape: tensor<2xi32>) -> tensor<2x5xf32> {
  %p = tensor.pad %x low[1, 0] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %fill : f32
  } : !t to tensor<3x2xf32>
  %c = tensor.concat dim(0) %x, %p : (!t, tensor<3x2xf32>) -> tensor<5x2xf32>
  %r = tensor.reshape %c(%shape) : (tensor<5x2xf32>, tensor<2xi32>) -> tensor<2x5xf32>
  return %r : tensor<2x5xf32>
}

// CHECK-LABEL: @signs_are_dropped(%arg0: tensor<2xi8>) -> tensor<2xi8>
// CHECK-NEXT: return %arg0
func.func @signs_are_dropped(%x: tensor<2xui8>) -> tensor<2xi8> {
  %r = tensor.bitcast %x : tensor<2xui8> to tensor<2xi8>
  return %r : tensor<2xi8>
}

// CHECK-LABEL: @slice_of_a_slice
// CHECK-NEXT: tensor.extract_slice %arg0[7] [2] [6]
// CHECK-NEXT: return
func.func @slice_of_a_slice(%x: tensor<20xf32>) -> tensor<2xf32> {
  %a = tensor.extract_slice %x[1] [8] [2] : tensor<20xf32> to tensor<8xf32>
  %b = tensor.extract_slice %a[3] [2] [3] : tensor<8xf32> to tensor<2xf32>
  return %b : tensor<2xf32>
}
