// DEFINE: %{run} = ref-runner %s --no-specialize --entry

// RUN: %each_way %{run} matmul --input 2x1x2xf32=1,2,3,4 --input 2x2x1xf32=1,1,1,10 --expect 2x1x1xf32=3,43
// RUN: %each_way %{run} matmul --input 1x1x2xf32=1,2 --input 2x2x1xf32=1,1,1,10 --expect 2x1x1xf32=3,21
// RUN: %each_way %{run} matmul --input-shape 1x2x0 --input-shape 3x0x1 --expect 3x2x1xf32=0
// RUN: %each_way not %{run} matmul --input-shape 1x2x3 --input-shape 1x4x5 2>&1 | FileCheck %s --check-prefix K
// K-COUNT-2: ref.batch_matmul{{.*}}lhs has K = 3 but rhs has K = 4
// RUN: %each_way not %{run} matmul --input-shape 2x1x1 --input-shape 3x1x1 2>&1 | FileCheck %s --check-prefix BATCH
// BATCH-COUNT-2: ref.batch_matmul{{.*}}batch sizes 2 of lhs and 3 of rhs do not broadcast
!any = tensor<?x?x?xf32>
func.func @matmul(%a: !any, %b: !any) -> !any {
  %r = ref.batch_matmul %a, %b : (!any, !any) -> !any
  return %r : !any
}

// RUN: %each_way %{run} layer --input 4xf32=1,2,3,4 --input 2x1xf32=10,1 --input 1xf32=0.5 --expect 2x1xf32=12.5,34.5
// RUN: %each_way not %{run} layer --input-shape 5 --input-shape 2x1 --input-shape 1 2>&1 | FileCheck %s --check-prefix ROWS
// ROWS-COUNT-2: ref.fully_connected{{.*}}input has 5 elements, which K = 2 does not divide
// RUN: %each_way not %{run} layer --input-shape 4 --input-shape 2x3 --input-shape 1 2>&1 | FileCheck %s --check-prefix BIAS
// BIAS-COUNT-2: ref.fully_connected{{.*}}weights have N = 3 but bias has length 1
func.func @layer(%x: tensor<?xf32>, %w: tensor<?x?xf32>, %b: tensor<?xf32>) -> tensor<?x?xf32> {
  %y = ref.fully_connected %x, %w, %b : (tensor<?xf32>, tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// RUN: %each_way %{run} static_result --input 1xi1=1 --input 3xi1=1,0,1 --expect 3xi1=0,1,0
// RUN: %each_way not %{run} static_result --input-shape 2 --input-shape 1 2>&1 | FileCheck %s --check-prefix RESULT
// RESULT-COUNT-2: ref.logical_binary{{.*}}result
func.func @static_result(%p: tensor<?xi1>, %q: tensor<?xi1>) -> tensor<3xi1> {
  %r = ref.logical_binary xor %p, %q : (tensor<?xi1>, tensor<?xi1>) -> tensor<3xi1>
  return %r : tensor<3xi1>
}

// RUN: %each_way ref-runner %s --no-specialize --entry reshaped --input 1x2xf32=3,4 --expect 2xf32=-3,-4
func.func @reshaped(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %fixed = tensor.cast %x : tensor<?x?xf32> to tensor<?x2xf32>
  %negated = arith.negf %fixed : tensor<?x2xf32>
  %loose = tensor.cast %negated : tensor<?x2xf32> to tensor<?x?xf32>
  %flat = tensor.collapse_shape %loose [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  return %flat : tensor<?xf32>
}
