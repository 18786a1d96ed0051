// The x87's registers are wider than a float, and must not keep a fraction.

// REQUIRES: qemu-i386
// RUN: ref-compile %s --triple i686-linux-gnu --cpu i686 --name quantize -o %t.o
// RUN: clang --target=i686-linux-gnu -march=i686 -nostdlib -static -fuse-ld=lld -e start \
// RUN:   %S/Inputs/x87-caller.c %t.o -o %t
// RUN: qemu-i386 %t

!q = !quant.uniform<i8:f32, 0.1>
func.func @main(%x: tensor<6xf32>) -> tensor<6x!q> {
  %y = quant.qcast %x : tensor<6xf32> to tensor<6x!q>
  return %y : tensor<6x!q>
}
