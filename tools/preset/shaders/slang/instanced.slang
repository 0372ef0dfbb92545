struct VertexInput { float3 inPosition; float2 inTexCoord; };
struct VertexOutput { float4 pos : SV_Position; float2 texCoord; nointerpolation uint textureIndex; };

struct Instance { float4x4 transform; uint textureIndex; };
struct SceneData { float4x4 view; float4x4 proj; };
ConstantBuffer<SceneData> sceneData;
StructuredBuffer<Instance> instances;
[[vk::binding(0, 1)]] Sampler2D textures[];

[shader("vertex")]
VertexOutput vertMain(VertexInput input, uint instanceID : SV_InstanceID) {
    let instance = instances[instanceID];
    VertexOutput output;
    output.pos = mul(sceneData.proj, mul(sceneData.view, mul(instance.transform, float4(input.inPosition, 1.0))));
    output.texCoord = input.inTexCoord;
    output.textureIndex = instance.textureIndex;
    return output;
}

[shader("fragment")]
float4 fragMain(VertexOutput input) : SV_Target {
    return textures[NonUniformResourceIndex(input.textureIndex)].Sample(input.texCoord);
}
