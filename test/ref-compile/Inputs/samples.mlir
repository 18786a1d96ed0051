// One of each element type and layout, at sizes that leave edge tiles.

!i8 = !quant.uniform<i8:f32, 0.02:-5>
!u8 = !quant.uniform<u8:f32, 0.03:120>
!i16 = !quant.uniform<i16:f32, 0.001>
!w8 = !quant.uniform<i8:f32, 0.125>
!y8 = !quant.uniform<i8:f32, 0.9:3>
!y16 = !quant.uniform<i16:f32, 0.5>
!columns = !quant.uniform<i8:f32:1, {0.1:1, 0.2:-2, 0.05, 0.15:7, 0.3}>

func.func @layers(%f: tensor<13x37xf32>, %q: tensor<13x37x!i8>)
    -> (tensor<13x21xf32>, tensor<13x21x!y8>) {
  %w = arith.constant dense<RANDOM> : tensor<37x37xf32>
  %v = arith.constant dense<RANDOM> : tensor<21x37xf32>
  %b = arith.constant dense<RANDOM> : tensor<37xf32>
  %h = ref.fully_connected %f, %w, %b {activation = #ref.activation<relu>}
      : (tensor<13x37xf32>, tensor<37x37xf32>, tensor<37xf32>) -> tensor<13x37xf32>
  %0 = ref.fully_connected %h, %v {transpose_weights}
      : (tensor<13x37xf32>, tensor<21x37xf32>) -> tensor<13x21xf32>

  %bits = arith.constant dense<RANDOM> : tensor<21x37xi8>
  %qw = quant.scast %bits : tensor<21x37xi8> to tensor<21x37x!w8>
  %qb = arith.constant dense<RANDOM> : tensor<21xi32>
  %1 = ref.fully_connected %q, %qw, %qb {transpose_weights}
      : (tensor<13x37x!i8>, tensor<21x37x!w8>, tensor<21xi32>) -> tensor<13x21x!y8>
  return %0, %1 : tensor<13x21xf32>, tensor<13x21x!y8>
}

func.func @floats(%h: tensor<5x19xf16>, %b: tensor<5x19xbf16>, %c: tensor<19x11xbf16>,
                  %f: tensor<1x19xf32>)
    -> (tensor<5x11xf16>, tensor<5x11xbf16>, tensor<1x11xf32>, tensor<1x11xf32>) {
  %w = arith.constant dense<RANDOM> : tensor<19x11xf16>
  %bits = arith.constant dense<RANDOM> : tensor<19x11xi8>
  %q = quant.scast %bits : tensor<19x11xi8> to tensor<19x11x!w8>
  %0 = ref.fully_connected %h, %w : (tensor<5x19xf16>, tensor<19x11xf16>) -> tensor<5x11xf16>
  %1 = ref.batch_matmul %b, %c : (tensor<5x19xbf16>, tensor<19x11xbf16>) -> tensor<5x11xbf16>
  %2 = ref.fully_connected %f, %w : (tensor<1x19xf32>, tensor<19x11xf16>) -> tensor<1x11xf32>
  %3 = ref.fully_connected %f, %q : (tensor<1x19xf32>, tensor<19x11x!w8>) -> tensor<1x11xf32>
  return %0, %1, %2, %3 : tensor<5x11xf16>, tensor<5x11xbf16>, tensor<1x11xf32>, tensor<1x11xf32>
}

func.func @quantized(%u: tensor<7x23x!u8>, %s: tensor<23x9x!i8>, %x: tensor<7x23x!i16>,
                     %y: tensor<23x9x!i16>)
    -> (tensor<7x5x!y8>, tensor<7x9xi32>, tensor<7x5x!y16>, tensor<7x9x!y16>) {
  %bits = arith.constant dense<RANDOM> : tensor<23x5xi8>
  %w = quant.scast %bits : tensor<23x5xi8> to tensor<23x5x!columns>
  %0 = ref.fully_connected %u, %w : (tensor<7x23x!u8>, tensor<23x5x!columns>) -> tensor<7x5x!y8>
  %1 = ref.batch_matmul %u, %s : (tensor<7x23x!u8>, tensor<23x9x!i8>) -> tensor<7x9xi32>
  %2 = ref.fully_connected %x, %w : (tensor<7x23x!i16>, tensor<23x5x!columns>) -> tensor<7x5x!y16>
  %3 = ref.batch_matmul %x, %y : (tensor<7x23x!i16>, tensor<23x9x!i16>) -> tensor<7x9x!y16>
  return %0, %1, %2, %3 : tensor<7x5x!y8>, tensor<7x9xi32>, tensor<7x5x!y16>, tensor<7x9x!y16>
}

func.func @layouts(%a: tensor<2x1x9x7xf32>, %b: tensor<3x5x9xf32>, %s: tensor<2x3x3xf32>,
                   %p: tensor<4x1xi1>, %q: tensor<35xi1>, %c: tensor<2x4x3x9xf32>)
    -> (tensor<2x3x7x5xf32>, tensor<2x3x3xf32>, tensor<4x35xi1>, tensor<2x4x5x9xf32>) {
  %0 = ref.batch_matmul %a, %b {transpose_lhs, transpose_rhs}
      : (tensor<2x1x9x7xf32>, tensor<3x5x9xf32>) -> tensor<2x3x7x5xf32>
  %1 = ref.batch_matmul %s, %s {adjugate_lhs}
      : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  %2 = ref.logical_binary xor %p, %q : (tensor<4x1xi1>, tensor<35xi1>) -> tensor<4x35xi1>
  %3 = ref.batch_matmul %c, %b {channels_last}
      : (tensor<2x4x3x9xf32>, tensor<3x5x9xf32>) -> tensor<2x4x5x9xf32>
  return %0, %1, %2, %3 : tensor<2x3x7x5xf32>, tensor<2x3x3xf32>, tensor<4x35xi1>, tensor<2x4x5x9xf32>
}

// Enough work to be shared among threads.
func.func @large(%x: tensor<200x256xf32>) -> tensor<200x256xf32> {
  %w = arith.constant dense<RANDOM> : tensor<256x256xf32>
  %y = ref.fully_connected %x, %w : (tensor<200x256xf32>, tensor<256x256xf32>) -> tensor<200x256xf32>
  return %y : tensor<200x256xf32>
}
