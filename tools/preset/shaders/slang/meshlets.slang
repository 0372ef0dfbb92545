struct MeshPayload { uint firstVertex; };
struct Vertex { float4 position : SV_Position; float3 color; };

StructuredBuffer<float4> positions;
groupshared MeshPayload task;

[shader("amplification")] [numthreads(1, 1, 1)]
void taskMain(uint3 groupID : SV_GroupID) {
    task.firstVertex = groupID.x * 3;
    DispatchMesh(1, 1, 1, task);
}

[shader("mesh")] [numthreads(3, 1, 1)] [outputtopology("triangle")]
void meshMain(uint id : SV_GroupIndex, in payload MeshPayload meshlet,
              out vertices Vertex verts[3], out indices uint3 triangles[1]) {
    SetMeshOutputCounts(3, 1);
    verts[id] = { positions[meshlet.firstVertex + id], float3(float(id) * 0.5, 0.5, 1.0) };
    if (id == 0)
        triangles[0] = uint3(0, 1, 2);
}
