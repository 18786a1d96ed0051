// A static 0 beside a `?`. ref-opt verifies the IR after each pass.
// RUN: ref-opt %s --ref-to-llvm -o %t
// DEFINE: %{run} = ref-runner %s --no-specialize --entry

// RUN: %each_way %{run} matmul --input-shape 1x2x0 --input-shape 2x0x3 --expect 2x2x3xf32=0
func.func @matmul(%a: tensor<?x2x0xf32>, %b: tensor<?x0x3xf32>) -> tensor<?x2x3xf32> {
  %r = ref.batch_matmul %a, %b : (tensor<?x2x0xf32>, tensor<?x0x3xf32>) -> tensor<?x2x3xf32>
  return %r : tensor<?x2x3xf32>
}

// RUN: %each_way %{run} logical --input-shape 0x1 --input-shape 1x2 --expect 0x2xi1=
func.func @logical(%p: tensor<0x?xi1>, %q: tensor<1x?xi1>) -> tensor<0x?xi1> {
  %r = ref.logical_binary xor %p, %q : (tensor<0x?xi1>, tensor<1x?xi1>) -> tensor<0x?xi1>
  return %r : tensor<0x?xi1>
}

// RUN: %each_way %{run} branch --input i1=1 --input 0x2xf32= --expect 0x2xf32=
func.func @branch(%flag: tensor<i1>, %x: tensor<0x?xf32>) -> tensor<0x?xf32> {
  %negate = tensor.extract %flag[] : tensor<i1>
  %r = scf.if %negate -> tensor<0x?xf32> {
    %negated = arith.negf %x : tensor<0x?xf32>
    scf.yield %negated : tensor<0x?xf32>
  } else {
    scf.yield %x : tensor<0x?xf32>
  }
  return %r : tensor<0x?xf32>
}
