// A kernel names each layer that it covers, and a layer's kernels are one row.

// RUN: ref-runner %s --profile --benchmark-seconds 0.001 > %t
// RUN: FileCheck %s < %t
// CHECK: kernels layers
// CHECK-DAG: {{ }}1 MatMul dense, Tanh squash: product 4x8x8
// CHECK-DAG: {{ }}5 Softmax scores: loops
// CHECK: kernels type
// CHECK-DAG: {{ }}1 MatMul
// CHECK-DAG: {{ }}5 Softmax
// CHECK: {{ }}6 total

// Each table has the longest first.
// RUN: sed -n '/kernels  layers/,/^$/p' %t | grep -o '[0-9.]*%' | sort -c -r -n

// RUN: ref-runner %s --print-schedule --json | FileCheck %s --check-prefix=JSON
// JSON: "layers":[{"name":"dense","type":"MatMul"},{"name":"squash","type":"Tanh"}]

!t = tensor<4x8xf32>
func.func @main(%x: !t, %w: tensor<8x8xf32>) -> !t {
  %sums = ref.fully_connected %x, %w : (!t, tensor<8x8xf32>) -> !t loc("dense"("MatMul"))
  %small = math.tanh %sums : !t loc("squash"("Tanh"))
  %y = linalg.softmax dimension(1) ins(%small : !t) outs(%x : !t) -> !t loc("scores"("Softmax"))
  return %y : !t
}
