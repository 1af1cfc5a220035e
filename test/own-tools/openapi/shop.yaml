openapi: 3.0.3
info:
  title: Shop API
  version: '1'
servers:
  - url: https://{region}.shop.example/v1/
    variables:
      region: { default: eu }
security:
  - basic: []
  - bearer: []
x-paging: &paging
  in: query
  schema: { type: integer, minimum: 0, exclusiveMinimum: true, default: 20 }
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List orders
      description: <p>Newest first. See [the guide](https://shop.example/guide).</p>
      tags: [Orders]
      parameters:
        - { <<: *paging, name: 'page[size]' }
        - { name: status, in: query, schema: { type: array, items: { type: string, enum: [open, 2024-01-31, 7] } } }
        - { name: ids, in: query, explode: false, schema: { type: array, items: { type: integer } } }
        - { name: total, in: query, style: deepObject, schema: { type: object } }
        - { name: X-Trace, in: Header, schema: { type: string } }
        - { name: theme, in: cookie, schema: { type: string } }
    post:
      operationId: createOrder
      tags: [Orders]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: '#/components/schemas/Order' }
  /orders/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: integer, format: int64 } }
    patch:
      operationId: updateOrder
      tags: [Orders]
      requestBody:
        content:
          application/merge-patch+json:
            schema:
              properties:
                id: { type: string, description: A new id. }
                note: { type: string, nullable: true }
                gift: { type: boolean, default: false }
    delete:
      tags: [Orders]
      security:
        - key: []
  /login:
    post:
      operationId: login
      security:
        - basic: []
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              properties:
                scope: { type: array, items: { type: string } }
                device: { type: string }
            encoding:
              scope: { style: deepObject }
  /photos:
    post:
      operationId: uploadPhoto
      requestBody:
        content:
          multipart/form-data: {}
    get:
      operationId: oldPhotos
      deprecated: true
components:
  securitySchemes:
    basic: { type: http, scheme: basic }
    bearer: { type: http, scheme: Bearer }
    key: { type: apiKey, in: query, name: api_key }
  schemas:
    Stored:
      required: [id]
      properties:
        id: { type: integer, readOnly: true }
    Order:
      allOf:
        - $ref: '#/components/schemas/Stored'
        - required: [item]
          properties:
            item: { type: string, pattern: '^[a-z\_]+$' }
            parts: { type: array, items: { $ref: '#/components/schemas/Order' } }
