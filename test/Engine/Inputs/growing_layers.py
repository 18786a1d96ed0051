"""Print layers, no two of one shape, that each take a mean. usage: COUNT"""
import sys

LAYERS = int(sys.argv[1])

print(f"func.func @main(%x1: tensor<1x1xf32>) -> tensor<1x{LAYERS + 1}xf32>{{")
for k in range(1, LAYERS + 1):
    weights = f"tensor<{k}x{k + 1}xf32>"
    print(f"%w{k} = arith.constant dense<{1 / k:.9f}> : {weights}")
    print(f"%x{k + 1} = ref.fully_connected %x{k}, %w{k} : "
          f"(tensor<1x{k}xf32>, {weights}) -> tensor<1x{k + 1}xf32>")
print(f"return %x{LAYERS + 1} : tensor<1x{LAYERS + 1}xf32>}}")
