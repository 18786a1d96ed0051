func.func private @printMemrefF32(tensor<*xf32>)

func.func @main() {
  %fixed = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %bias = arith.constant dense<[1.0, 11.0]> : tensor<2xf32>
  %x = tensor.cast %fixed : tensor<2x2xf32> to tensor<?x2xf32>
  // -2 times the identity.
  %scaled = ref.batch_matmul %fixed, %fixed {adjugate_lhs} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %h = ref.fully_connected %x, %scaled, %bias {activation = #ref.activation<relu>}
      : (tensor<?x2xf32>, tensor<2x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
  %shown = tensor.cast %h : tensor<?x2xf32> to tensor<*xf32>
  call @printMemrefF32(%shown) : (tensor<*xf32>) -> ()
  %input = tensor.cast %x : tensor<?x2xf32> to tensor<*xf32>
  call @printMemrefF32(%input) : (tensor<*xf32>) -> ()
  return
}
