struct DrawCommand { uint indexCount; uint instanceCount; uint firstIndex; int vertexOffset; uint firstInstance; };

cbuffer Frustum : register(b0) { float4 frustumPlanes[6]; uint objectCount; }
StructuredBuffer<float4> bounds : register(t1);
RWStructuredBuffer<DrawCommand> drawCommands : register(u2);
RWStructuredBuffer<uint> drawCount : register(u3);

[numthreads(64, 1, 1)]
void CSMain(uint3 id : SV_DispatchThreadID) {
    if (id.x >= objectCount)
        return;
    bool visible = true;
    for (int i = 0; i < 6; i++)
        visible = visible && dot(frustumPlanes[i], float4(bounds[id.x].xyz, 1.0)) > -bounds[id.x].w;
    drawCommands[id.x].instanceCount = visible ? 1 : 0;
    if (visible)
        InterlockedAdd(drawCount[0], 1);
}
