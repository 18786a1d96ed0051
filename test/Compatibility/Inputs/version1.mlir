// Frozen, as is version1.mlirbc: see docs/compatibility.md.

!m = tensor<2x2xf32>
func.func @batch_matmul(%a: !m, %b: !m) -> (!m, !m, tensor<2x2x1xf32>) {
  %0 = ref.batch_matmul %a, %b {transpose_lhs, adjugate_rhs} : (!m, !m) -> !m
  %1 = ref.batch_matmul %a, %b {adjugate_lhs, transpose_rhs} : (!m, !m) -> !m
  %c = tensor.expand_shape %a [[0], [1, 2]] output_shape [2, 2, 1] : !m into tensor<2x2x1xf32>
  %2 = ref.batch_matmul %c, %c {channels_last} : (tensor<2x2x1xf32>, tensor<2x2x1xf32>) -> tensor<2x2x1xf32>
  return %0, %1, %2 : !m, !m, tensor<2x2x1xf32>
}

!row = tensor<1x2xf16>
!square = tensor<2x2xf16>
func.func @fully_connected(%x: tensor<2xf16>, %w: !square) -> (!row, !row, !row, tensor<2xf32>) {
  %0 = ref.fully_connected %x, %w {activation = #ref.activation<relu>} : (tensor<2xf16>, !square) -> !row
  %1 = ref.fully_connected %x, %w {activation = #ref.activation<relu6>} : (tensor<2xf16>, !square) -> !row
  %2 = ref.fully_connected %x, %w {activation = #ref.activation<relu_n1_to_1>} : (tensor<2xf16>, !square) -> !row
  %3 = ref.fully_connected %x, %w, %x {activation = #ref.activation<none>, keep_dims, transpose_weights}
      : (tensor<2xf16>, !square, tensor<2xf16>) -> tensor<2xf32>
  return %0, %1, %2, %3 : !row, !row, !row, tensor<2xf32>
}

!p = tensor<4xi1>
func.func @logical_binary(%p: !p, %q: !p) -> (!p, !p, !p) {
  %0 = ref.logical_binary and %p, %q : (!p, !p) -> !p
  %1 = ref.logical_binary or %p, %q : (!p, !p) -> !p
  %2 = ref.logical_binary xor %p, %q : (!p, !p) -> !p
  return %0, %1, %2 : !p, !p, !p
}

!x = !quant.uniform<u8:f32, 0.5:128>
!w = !quant.uniform<i8:f32:1, {1.0, 2.0:1}>
!b = !quant.uniform<i32:f32, 0.25>
func.func @quantized(%x: tensor<?x2x!x> {ref.name = "features"}) -> (tensor<?x2x!x> {ref.name = "scores"}) {
  %w_bits = arith.constant dense<[[3, 0], [1, 3]]> : tensor<2x2xi8>
  %b_bits = arith.constant dense<[6, 8]> : tensor<2xi32>
  %w = quant.scast %w_bits : tensor<2x2xi8> to tensor<2x2x!w>
  %b = quant.scast %b_bits : tensor<2xi32> to tensor<2x!b>
  %y = ref.fully_connected %x, %w, %b {ref.schedule = {threads = 1}}
      : (tensor<?x2x!x>, tensor<2x2x!w>, tensor<2x!b>) -> tensor<?x2x!x>
  return %y : tensor<?x2x!x>
}
