struct VSOutput { float4 Pos : SV_POSITION; float2 UV : TEXCOORD0; nointerpolation uint TextureIndex : TEXCOORD1; };

struct InstanceData { float4x4 model; uint textureIndex; };
cbuffer Scene : register(b0) { float4x4 projectionMatrix; float4x4 viewMatrix; }
StructuredBuffer<InstanceData> instances : register(t1);
Texture2D textures[] : register(t0, space1);
SamplerState textureSampler : register(s2);

VSOutput VSMain(float3 pos : POSITION0, float2 uv : TEXCOORD0, uint instanceID : SV_InstanceID) {
    VSOutput output;
    output.Pos = mul(projectionMatrix, mul(viewMatrix, mul(instances[instanceID].model, float4(pos, 1.0))));
    output.UV = uv;
    output.TextureIndex = instances[instanceID].textureIndex;
    return output;
}

float4 PSMain(VSOutput input) : SV_TARGET {
    return textures[NonUniformResourceIndex(input.TextureIndex)].Sample(textureSampler, input.UV);
}
