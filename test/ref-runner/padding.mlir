// A hole in a mask is computed, and a NaN in the padding is never read.

// DEFINE: %{run} = ref-runner %s --padding mask --input 3x3xf32=1,2,nan,4,5,6,7,nan,nan \
// DEFINE:   --input 3x3xi64=1,1,0,1,0,1,0,0,0
// RUN: %{run} | FileCheck %s
// RUN: %{run} --no-specialize --threads 2 | FileCheck %s
// RUN: %{run} --size batch=3 --reference | FileCheck %s
// CHECK: twice: 3x3xf32
// CHECK-NEXT: {{\[\[ *2, +4, +0\]}}
// CHECK-NEXT: {{\[ *8, +10, +12\]}}
// CHECK-NEXT: {{\[ *0, +0, +0\]}}
// CHECK: sum: 3xf32
// CHECK-NEXT: {{\[ *3, +10, +0\]}}

// RUN: %{run} --result 'twice[:, -1]' | FileCheck %s --check-prefix=PART
// PART: {{\[ *0, +12, +0\]}}

// RUN: ref-runner %s --padding mask --input-shape 0x3 --input-shape 0x3 --check
// RUN: ref-runner %s --padding mask --input-shape 2x0 --input-shape 2x0 --check --no-specialize

// RUN: not ref-runner %s --padding mask --input-shape 2x4 --input-shape 2x3 2>&1 | FileCheck %s --check-prefix=LENGTH
// LENGTH: axis 1 of 'x' must be the mask's length
// RUN: not ref-runner %s --padding masks 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: no input named 'masks'

func.func @main(%x: tensor<?x?xf32> {ref.name = "x", ref.dimensions = ["batch", ""]}, %mask: tensor<?x?xi64> {ref.name = "mask"})
    -> (tensor<?x?xf32> {ref.name = "twice"}, tensor<?xf32> {ref.name = "sum"}) {
  %twice = arith.addf %x, %x : tensor<?x?xf32>
  %shares = arith.sitofp %mask : tensor<?x?xi64> to tensor<?x?xf32>
  %kept = arith.mulf %x, %shares : tensor<?x?xf32>
  %first = arith.constant 0 : index
  %rows = tensor.dim %x, %first : tensor<?x?xf32>
  %zero = arith.constant 0.0 : f32
  %zeros = tensor.splat %zero[%rows] : tensor<?xf32>
  %sum = linalg.reduce { arith.addf } ins(%kept : tensor<?x?xf32>) outs(%zeros : tensor<?xf32>) dimensions = [1]
  return %twice, %sum : tensor<?x?xf32>, tensor<?xf32>
}
