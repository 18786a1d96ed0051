// A product has one NaN, whichever way it came about, so its bits cannot depend
// on the number of threads.
// RUN: ref-runner %s --input 2x2xf32=inf,1,-nan,1 --input 2x1xf32=0,1 --output %t.npy
// RUN: %python -c "import numpy; print(*map(hex, numpy.load(r'%t.npy').view('u4').ravel()))" | FileCheck %s
// CHECK: 0x7fc00000 0x7fc00000
func.func @main(%a: tensor<2x2xf32>, %b: tensor<2x1xf32>) -> tensor<2x1xf32> {
  %c = ref.batch_matmul %a, %b : (tensor<2x2xf32>, tensor<2x1xf32>) -> tensor<2x1xf32>
  return %c : tensor<2x1xf32>
}
