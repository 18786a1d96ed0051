// vpmaddubsw adds two products in 16 bits. The columns have pairs just within
// that, just past it, and at the far ends; the last pair is in a short group.

// REQUIRES: x86_64-host
// RUN: ref-runner %s --cpu nehalem --input 1x6xui8=255,255,255,255,255,255 \
// RUN:   --expect 1x4xi32=0,32895,-195840,194310

!x = tensor<1x6x!quant.uniform<u8:f32, 1.0>>
!w = tensor<4x6x!quant.uniform<i8:f32, 1.0>>

func.func @main(%x: !x) -> tensor<1x4xi32> {
  %bits = arith.constant dense<[[64, 64, -64, -64, 127, -127],
                                [64, 65, -64, -65, 65, 64],
                                [-128, -128, -128, -128, -128, -128],
                                [127, 127, 127, 127, 127, 127]]> : tensor<4x6xi8>
  %w = quant.scast %bits : tensor<4x6xi8> to !w
  %y = ref.batch_matmul %x, %w {transpose_rhs, ref.schedule = {dot = "pmaddubsw"}} : (!x, !w) -> tensor<1x4xi32>
  return %y : tensor<1x4xi32>
}
