// RUN: %python %S/Inputs/parts.py %s %t

// RUN: ref-runner %s --result 'y[0]' | FileCheck %s --check-prefix=OWN
// OWN: y[0]: 1x1x4xf32

// DEFINE: %{refused} = not ref-runner %s --input-shape 2x3x4 --result
// RUN: %{refused} 'y[0, 0, 4]' 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// OUTSIDE: 'y[0, 0, 4]': index 4 is outside an axis of size 4
// RUN: %{refused} 'y[:, -4]' --no-specialize 2>&1 | FileCheck %s --check-prefix=CALL
// CALL: y[:, -4]
// RUN: %{refused} 'y[:, :, :, 0]' 2>&1 | FileCheck %s --check-prefix=RANK
// RANK: the tensor's rank is only 3
// RUN: %{refused} 'y[::0]' 2>&1 | FileCheck %s --check-prefix=STEP
// STEP: a step cannot be 0
// RUN: %{refused} 'y[a]' 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: no result named 'y[a]'

func.func @main(%x: tensor<?x?x4xf32>) -> (tensor<?x?x4xf32> {ref.name = "y"}, tensor<?x?x4xf32> {ref.name = "y[0]"}) {
  %y = arith.addf %x, %x : tensor<?x?x4xf32>
  return %y, %x : tensor<?x?x4xf32>, tensor<?x?x4xf32>
}
