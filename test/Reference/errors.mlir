// What would be a stray access or a signal is an error that names the op.
// DEFINE: %{run} = not ref-runner %s --reference --entry

// RUN: %{run} elementwise --input-shape 2 --input-shape 3 2>&1 | FileCheck %s --check-prefix ELEMENTWISE
// ELEMENTWISE: 'arith.divsi' op has operands of 2 and 3
// RUN: %{run} elementwise --input 1xi32=1 --input 1xi32=0 2>&1 | FileCheck %s --check-prefix ZERO
// ZERO: 'arith.divsi' op divides by zero
// RUN: %{run} elementwise --input 1xi32=-2147483648 --input 1xi32=-1 2>&1 | FileCheck %s --check-prefix OVERFLOW
// OVERFLOW: 'arith.divsi' op overflows in dividing -2147483648 by -1
func.func @elementwise(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.divsi %a, %b : tensor<?xi32>
  return %r : tensor<?xi32>
}

// RUN: %{run} gather --input 2xi64=0,3 --input 2xf32=0 2>&1 | FileCheck %s --check-prefix GATHER
// GATHER: 'linalg.generic' op reaches index 3 on an axis of size 2
// RUN: %{run} gather --input 2xi64=0 --input 3xf32=0 2>&1 | FileCheck %s --check-prefix LOOP
// LOOP: 'linalg.generic' op has sizes 2 and 3 for one loop
func.func @gather(%ids: tensor<?xindex>, %table: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%ids : tensor<?xindex>) outs(%table : tensor<?xf32>) {
  ^bb0(%id: index, %unused: f32):
    %value = tensor.extract %table[%id] : tensor<?xf32>
    linalg.yield %value : f32
  } -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// RUN: %{run} slice --input 4xf32=0 --input i64=2 2>&1 | FileCheck %s --check-prefix SLICE
// SLICE: 'tensor.extract_slice' op cannot reach 2 elements from 2 in steps of 2 on an axis of size 4
func.func @slice(%x: tensor<4xf32>, %first: index) -> tensor<2xf32> {
  %r = tensor.extract_slice %x[%first] [2] [2] : tensor<4xf32> to tensor<2xf32>
  return %r : tensor<2xf32>
}

// RUN: %{run} reshape --input 4xf32=0 --input 2xi64=2,3 2>&1 | FileCheck %s --check-prefix RESHAPE
// RESHAPE: 'tensor.reshape' op result of 2x3xf32 cannot be made from 4xf32
func.func @reshape(%x: tensor<4xf32>, %shape: tensor<2xi64>) -> tensor<?x?xf32> {
  %r = tensor.reshape %x(%shape) : (tensor<4xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// RUN: %{run} scales --input-shape 3 2>&1 | FileCheck %s --check-prefix SCALES
// SCALES: 'quant.dcast' op has 2 scales for axis 0 of 3
!q = !quant.uniform<i8:f32:0, {1.0, 2.0}>
func.func @scales(%x: tensor<?xi8>) -> tensor<?xf32> {
  %q = quant.scast %x : tensor<?xi8> to tensor<?x!q>
  %r = quant.dcast %q : tensor<?x!q> to tensor<?xf32>
  return %r : tensor<?xf32>
}

// RUN: %{run} assertion --input i32=5 --input i32=-7 2>&1 | FileCheck %s --check-prefix ASSERTION
// ASSERTION: 5 is not below -7 {2}
func.func @assertion(%a: i32, %b: i32) -> i32 {
  %below = arith.cmpi slt, %a, %b : i32
  cf.assert %below, "{0} is not below {1} {2}"
  return %a : i32
}

// RUN: %{run} step --input i64=0 2>&1 | FileCheck %s --check-prefix STEP
// STEP: 'scf.for' op needs a positive step, not 0
func.func @step(%step: index) -> index {
  scf.for %i = %step to %step step %step {}
  return %step : index
}

// RUN: %{run} empty_split --input-shape 0x5 2>&1 | FileCheck %s --check-prefix SPLIT
// SPLIT: 'tensor.expand_shape' op cannot split an axis of 5 into 1x4
func.func @empty_split(%x: tensor<0x?xi32>) -> tensor<0x?x4xi32> {
  %one = arith.constant 1 : index
  %r = tensor.expand_shape %x [[0], [1, 2]] output_shape [0, %one, 4] : tensor<0x?xi32> into tensor<0x?x4xi32>
  return %r : tensor<0x?x4xi32>
}
