// RUN: ref-opt %s --convert-ref-to-linalg --ref-recognize-products --ref-pack-constants --split-input-file | FileCheck %s

!q = !quant.uniform<i8:f32, 1.0>

// Panels of two columns, each with two steps of K side by side. Zeros fill both
// edges. Tied weights are packed once.
// CHECK-LABEL: @panels
// CHECK: dense_resource<[[NAME:.*]]> : tensor<2x2x2x2xi8>
// CHECK: {{ }}packed
// CHECK: dense_resource<[[NAME]]>
// CHECK: {{ }}packed
// CHECK: [[NAME]]: "0x4000000001040205070008000306000009000000"
func.func @panels(%x: tensor<1x3x!q>) -> (tensor<1x3xi32>, tensor<1x3xi32>) {
  %bits = arith.constant dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]> : tensor<3x3xi8>
  %w = quant.scast %bits : tensor<3x3xi8> to tensor<3x3x!q>
  %y = ref.batch_matmul %x, %w {ref.schedule = {dot = "pmaddwd", columns = 2, pack = true}}
      : (tensor<1x3x!q>, tensor<3x3x!q>) -> tensor<1x3xi32>
  %z = ref.batch_matmul %x, %w {ref.schedule = {dot = "pmaddwd", columns = 2, pack = true}}
      : (tensor<1x3x!q>, tensor<3x3x!q>) -> tensor<1x3xi32>
  return %y, %z : tensor<1x3xi32>, tensor<1x3xi32>
}

// -----

!t = tensor<2x2xf32>

// CHECK-LABEL: @not_asked_or_not_constant
// CHECK-NOT: packed
// CHECK: return
func.func @not_asked_or_not_constant(%x: !t) -> !t {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !t
  %y = ref.batch_matmul %x, %w {ref.schedule = {dot = "fma", columns = 4, pack = false}} : (!t, !t) -> !t
  %z = ref.batch_matmul %y, %x {ref.schedule = {dot = "fma", columns = 4, pack = true}} : (!t, !t) -> !t
  return %z : !t
}

// CHECK-LABEL: @large_constants_leave_the_ir
// CHECK-DAG: linalg.fill {{.*}} -> tensor<1000xf32>
// CHECK-DAG: dense_resource<{{.*}}> : tensor<65xi8>
func.func @large_constants_leave_the_ir() -> (tensor<1000xf32>, tensor<65xi8>) {
  %splat = arith.constant dense<2.0> : tensor<1000xf32>
  %bytes = arith.constant dense<"0x0100000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"> : tensor<65xi8>
  return %splat, %bytes : tensor<1000xf32>, tensor<65xi8>
}
