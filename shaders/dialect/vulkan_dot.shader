// For GpuCapabilities::dot_products. glslang 12 has no word for OpSDot. The literal 0 says that each
// operand is four packed bytes.
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = 4450)
uint signed_dot(uint a, uint b, spirv_literal int format);
#define dot_bytes(a, b) signed_dot(a, b, 0)
