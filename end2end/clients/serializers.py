"""Writes one order with Confluent's own serializer, and reads it back with a client that is new.

It reads a JSON object with `format`, `topic`, the serializer's `settings`, and the registry client's
settings for the `producer` and the `consumer`.
It prints {"order": ...} or, if the registry refuses a call, {"status": ..., "error": ...}.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.serialization import MessageField, SerializationContext

ORDER = {"id": "o-1", "total": {"cents": 250}}

Json = dict[str, Any]
Step = Callable[[Any, SerializationContext], Any]
# The order in the format's own type, what writes it, and what reads it.
Codec = tuple[Any, Step, Step]


def with_reference(
    client: SchemaRegistryClient, kind: str, name: str, shared: Json, main: Json
) -> Schema:
    """The main schema, after registering what it refers to, as Confluent's examples do."""
    imported = Schema(json.dumps(shared), kind)
    client.register_schema(name, imported)
    version = client.lookup_schema(name, imported).version
    return Schema(json.dumps(main), kind, [SchemaReference(name, name, version)])


def avro(producer: SchemaRegistryClient, consumer: SchemaRegistryClient, settings: Json) -> Codec:
    from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer

    money = {"type": "record", "name": "shop.Money", "fields": [{"name": "cents", "type": "long"}]}
    fields = [{"name": "id", "type": "string"}, {"name": "total", "type": "shop.Money"}]
    order = {"type": "record", "name": "shop.Order", "fields": fields}
    schema = with_reference(producer, "AVRO", "shop.Money", money, order)
    return ORDER, AvroSerializer(producer, schema, conf=settings), AvroDeserializer(consumer)


def json_schema(
    producer: SchemaRegistryClient, consumer: SchemaRegistryClient, settings: Json
) -> Codec:
    from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer

    money = {"type": "object", "properties": {"cents": {"type": "integer"}}}
    properties = {"id": {"type": "string"}, "total": {"$ref": "money.json"}}
    order = {"title": "Order", "type": "object", "properties": properties}
    schema = with_reference(producer, "JSON", "money.json", money, order)
    reader = JSONDeserializer(None, schema_registry_client=consumer)
    return ORDER, JSONSerializer(schema, producer, conf=settings), reader


def order_class() -> type:
    """What protoc would generate from the files in `gateway-clients.spec.ts`."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

    money = """
        name: "common/money.proto" package: "common" syntax: "proto3"
        message_type {
          name: "Money" field { name: "cents" number: 1 label: LABEL_OPTIONAL type: TYPE_INT32 }
        }"""
    order = """
        name: "order.proto" package: "shop" syntax: "proto3" dependency: "common/money.proto"
        message_type {
          name: "Order"
          field { name: "id" number: 1 label: LABEL_OPTIONAL type: TYPE_STRING }
          field {
            name: "total" number: 2 label: LABEL_OPTIONAL
            type: TYPE_MESSAGE type_name: ".common.Money"
          }
          field {
            name: "counts" number: 3 label: LABEL_REPEATED
            type: TYPE_MESSAGE type_name: ".shop.Order.CountsEntry"
          }
          nested_type {
            name: "CountsEntry" options { map_entry: true }
            field { name: "key" number: 1 label: LABEL_OPTIONAL type: TYPE_STRING }
            field { name: "value" number: 2 label: LABEL_OPTIONAL type: TYPE_INT32 }
          }
        }"""
    pool = descriptor_pool.DescriptorPool()
    for text in (money, order):
        pool.Add(text_format.Parse(text, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("shop.Order"))


def protobuf(
    producer: SchemaRegistryClient, consumer: SchemaRegistryClient, settings: Json
) -> Codec:
    from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
    from google.protobuf.json_format import MessageToDict

    order = order_class()
    reader = ProtobufDeserializer(order, schema_registry_client=consumer)

    def read(data: bytes, context: SerializationContext) -> Json:
        return MessageToDict(reader(data, context))

    return order(**ORDER), ProtobufSerializer(order, producer, settings), read


def round_trip(job: Json) -> Json:
    producer, consumer = (SchemaRegistryClient(job[role]) for role in ("producer", "consumer"))
    build = {"avro": avro, "json": json_schema, "protobuf": protobuf}[job["format"]]
    context = SerializationContext(job["topic"], MessageField.VALUE)
    try:
        order, write, read = build(producer, consumer, job["settings"])
        return {"order": read(write(order, context), context)}
    except SchemaRegistryError as error:
        return {"status": error.http_status_code, "error": str(error)}


print(json.dumps(round_trip(json.load(sys.stdin))))
