// Upstream's verifier accepts every stage, though its folds and its type rules
// disagree about tensors without elements.
// RUN: ref-opt %s --ref-to-llvm -o /dev/null

// RUN: ref-runner %s --entry flatten --no-specialize --input 2x0xf32=0 --input 0x1xf32=0 --expect 2x1xf32=0
func.func @flatten(%x: tensor<?x0xf32>, %w: tensor<?x1xf32>) -> tensor<?x1xf32> {
  %y = ref.fully_connected %x, %w : (tensor<?x0xf32>, tensor<?x1xf32>) -> tensor<?x1xf32>
  return %y : tensor<?x1xf32>
}

// RUN: ref-runner %s --entry pad --input 0x2xi32=0 --expect 1xi32=7
func.func @pad(%x: tensor<0x2xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %none = tensor.extract_slice %x[%c0, 0] [%c0, 1] [1, 1] : tensor<0x2xi32> to tensor<?xi32>
  %y = tensor.pad %none low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %seven : i32
  } : tensor<?xi32> to tensor<?xi32>
  return %y : tensor<?xi32>
}

// RUN: ref-runner %s --entry slice --input 3x0xi32=0 --expect 1x0xi32=0
func.func @slice(%x: tensor<3x0xi32>) -> tensor<1x0xi32> {
  %hidden = tensor.cast %x : tensor<3x0xi32> to tensor<3x?xi32>
  %y = tensor.extract_slice %hidden[0, 0] [1, 0] [1, 1] : tensor<3x?xi32> to tensor<1x0xi32>
  return %y : tensor<1x0xi32>
}

// RUN: ref-runner %s --entry join --no-specialize --input 3x0xi32=0 --input 4x0xi32=0 --expect 7x0xi32=0
func.func @join(%x: tensor<3x?xi32>, %y: tensor<4x?xi32>) -> tensor<7x?xi32> {
  %none = arith.constant dense<> : tensor<3x0xi32>
  %hidden = tensor.cast %none : tensor<3x0xi32> to tensor<3x?xi32>
  %first = arith.xori %x, %hidden : tensor<3x?xi32>
  %both = tensor.concat dim(0) %first, %y : (tensor<3x?xi32>, tensor<4x?xi32>) -> tensor<7x?xi32>
  return %both : tensor<7x?xi32>
}
