// Where the inputs' values and sizes come from.

// DEFINE: %{run} = ref-runner %s --reference

// RUN: %{run} 2>&1 | FileCheck %s --check-prefix=GUESS
// GUESS: note: each ? of 'x' is taken as 1, giving 1x3
// GUESS: result0: 1x3xf32

// RUN: %{run} --input-shape 4x3 --input-shape 8 2>&1 > %t.default | count 0
// RUN: %{run} --input-shape 4x3 --input-shape 8 --seed 0 | diff - %t.default
// RUN: %{run} --input-shape 4x3 --input-shape 8 --seed 1 | not diff - %t.default
// RUN: FileCheck %s --check-prefix=RANDOM < %t.default
// RANDOM:      result0: 4x3xf32
// RANDOM:      result1: 8xi32
// RANDOM-NEXT: {{^\[([01], ){7}[01]\]$}}

// RUN: not %{run} --input 1x3xf32=0 2> %t
// RUN: not %{run} --input 1x4xf32=0 --input 8xi32=0 2>> %t
// RUN: not %{run} --input-shape 4x3 2>> %t
// RUN: not %{run} --input-shape 4x3 --input-shape 9 2>> %t
// RUN: not %{run} --input-shape 4x3 --input-shape 8 --input 1x3xf32=0 --input 8xi32=0 2>> %t
// RUN: not %{run} --input %t.missing.npy --input 8xi32=0 2>> %t
// RUN: FileCheck %s --check-prefix=WRONG < %t
// WRONG:      --input is given 1 time(s)
// WRONG-NEXT: 'main' takes 2 inputs:
// WRONG-NEXT:   input 0 'x': ?x3xf32
// WRONG-NEXT:   input 1 'input1': 8xi32
// WRONG:      holds 1x4xf32, but input 0 wants ?x3xf32
// WRONG:      1 input shapes are given, not 2
// WRONG:      input 1: shape 9 does not fit 8
// WRONG:      holds 1x3xf32, but input 0 wants 4x3xf32
// WRONG:      missing.npy': No such file
func.func @main(%x: tensor<?x3xf32> {ref.name = "x"}, %i: tensor<8xi32>)
    -> (tensor<?x3xf32>, tensor<8xi32>) {
  return %x, %i : tensor<?x3xf32>, tensor<8xi32>
}

// Ties go to even, the range saturates, and NaN is the zero point.
// RUN: %{run} --entry quantize --real-values --input 3x2xf32=0.25,3,1e9,-1e9,nan,5 \
// RUN:   --expect 3x2xi8=1,-1,127,-128,1,-1 --expect 3x2xf32=0,4,63,-250,0,4
// RUN: not %{run} --entry quantize --input 3x2xi8=0 --expect 3x2xi8=0 --expect 3x2xf32=0 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REAL
// REAL: --real-values dequantizes results
!q = !quant.uniform<i8:f32:1, {0.5:1, 2.0:-3}>
func.func @quantize(%x: tensor<3x2x!q>) -> (tensor<3x2xi8>, tensor<3x2x!q>) {
  %stored = quant.scast %x : tensor<3x2x!q> to tensor<3x2xi8>
  return %stored, %x : tensor<3x2xi8>, tensor<3x2x!q>
}
