// RUN: %each_way ref-runner %s --entry transposes --input 2x2xf32=1,2,3,4 --input 2x2xf32=5,6,7,8 \
// RUN:   --expect 2x2xf32=19,22,43,50 --expect 2x2xf32=26,30,38,44 \
// RUN:   --expect 2x2xf32=17,23,39,53 --expect 2x2xf32=23,31,34,46
!m = tensor<2x2xf32>
func.func @transposes(%a: !m, %b: !m) -> (!m, !m, !m, !m) {
  %0 = ref.batch_matmul %a, %b : (!m, !m) -> !m
  %1 = ref.batch_matmul %a, %b {transpose_lhs} : (!m, !m) -> !m
  %2 = ref.batch_matmul %a, %b {transpose_rhs} : (!m, !m) -> !m
  %3 = ref.batch_matmul %a, %b {transpose_lhs, transpose_rhs} : (!m, !m) -> !m
  return %0, %1, %2, %3 : !m, !m, !m, !m
}

// RUN: %each_way ref-runner %s --entry broadcast --input 2x1x1x2xf32=1,2,3,4 \
// RUN:   --expect 2x3x1x1xf32=1,2,21,3,4,43
func.func @broadcast(%a: tensor<2x1x1x2xf32>) -> tensor<2x3x1x1xf32> {
  %b = arith.constant dense<[[[1.], [0.]], [[0.], [1.]], [[1.], [10.]]]> : tensor<3x2x1xf32>
  %r = ref.batch_matmul %a, %b : (tensor<2x1x1x2xf32>, tensor<3x2x1xf32>) -> tensor<2x3x1x1xf32>
  return %r : tensor<2x3x1x1xf32>
}

// The channels hold [1, 2] and [10, 20]; the batches [3, 4] and [5, 6].
// RUN: %each_way ref-runner %s --entry channels_last --input 1x2x2xf32=1,10,2,20 \
// RUN:   --input 2x2x1x1xf32=3,4,5,6 --expect 2x1x1x2xf32=11,110,17,170
func.func @channels_last(%a: tensor<1x2x2xf32>, %b: tensor<2x2x1x1xf32>) -> tensor<2x1x1x2xf32> {
  %r = ref.batch_matmul %a, %b {channels_last} : (tensor<1x2x2xf32>, tensor<2x2x1x1xf32>) -> tensor<2x1x1x2xf32>
  return %r : tensor<2x1x1x2xf32>
}

// A matrix of determinant 1, whose adjugate is its inverse; one of rank 2; one
// of rank 1; and a swap, whose first pivot is 0.
// RUN: %each_way ref-runner %s --entry adjugate --atol 1e-5 \
// RUN:   --input 4x3x3xf32=1,2,3,0,1,4,5,6,0,1,2,3,4,5,6,7,8,9,1,2,3,2,4,6,3,6,9,0,1,0,1,0,0,0,0,1 \
// RUN:   --expect 4x3x3xf32=-24,18,5,20,-15,-4,-5,4,1,-3,6,-3,6,-12,6,-3,6,-3,0,0,0,0,0,0,0,0,0,0,-1,0,-1,0,0,0,0,-1
func.func @adjugate(%a: tensor<4x3x3xf32>) -> tensor<4x3x3xf32> {
  %one = arith.constant dense<[[1., 0., 0.], [0., 1., 0.], [0., 0., 1.]]> : tensor<3x3xf32>
  %r = ref.batch_matmul %one, %a {adjugate_rhs} : (tensor<3x3xf32>, tensor<4x3x3xf32>) -> tensor<4x3x3xf32>
  return %r : tensor<4x3x3xf32>
}

// RUN: %each_way ref-runner %s --entry adjugate_1x1 --input 1x1xf32=7 --expect 1x1xf32=49
func.func @adjugate_1x1(%a: tensor<1x1xf32>) -> tensor<1x1xf32> {
  %r = ref.batch_matmul %a, %a {adjugate_lhs} : (tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<1x1xf32>
  return %r : tensor<1x1xf32>
}

// RUN: %each_way ref-runner %s --entry empty_k --expect 2x2xf32=0
func.func @empty_k(%a: tensor<2x0xf32>) -> !m {
  %r = ref.batch_matmul %a, %a {transpose_rhs} : (tensor<2x0xf32>, tensor<2x0xf32>) -> !m
  return %r : !m
}

// Upstream's canonicalizer would erase this product, and its addition with it.
// RUN: %each_way ref-runner %s --entry empty_k_then_add --input 2x0xf32=0 --input 2x2xf32=1,2,3,4 \
// RUN:   --expect 2x2xf32=1,2,3,4
func.func @empty_k_then_add(%a: tensor<2x0xf32>, %c: !m) -> !m {
  %r = ref.batch_matmul %a, %a {transpose_rhs} : (tensor<2x0xf32>, tensor<2x0xf32>) -> !m
  %sum = arith.addf %r, %c : !m
  return %sum : !m
}

// RUN: %each_way ref-runner %s --entry infinity --input 2x2xf32=inf,1,2,3 --expect 2x2xf32=inf,nan,2,3
func.func @infinity(%a: !m) -> !m {
  %one = arith.constant dense<[[1., 0.], [0., 1.]]> : !m
  %r = ref.batch_matmul %a, %one : (!m, !m) -> !m
  return %r : !m
}
