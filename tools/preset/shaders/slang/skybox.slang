struct VSOutput { float4 position : SV_Position; float3 direction; };

struct Uniforms { float4x4 projectionMatrix; float4x4 viewMatrix; };
ConstantBuffer<Uniforms> uniforms;
SamplerCube environmentMap;

[shader("vertex")]
VSOutput vertexMain(float3 inPosition) {
    VSOutput output;
    output.direction = inPosition;
    output.position = mul(uniforms.projectionMatrix, float4(mul((float3x3)uniforms.viewMatrix, inPosition), 1.0)).xyww;
    return output;
}

[shader("fragment")]
float4 fragmentMain(VSOutput input) : SV_Target {
    return environmentMap.Sample(input.direction);
}
