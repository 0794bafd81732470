"""Prints, as JSON lines, the request that botocore would send for operations of each API.

Arguments: REGION PER_API.
"""

import base64
import json
import sys

import botocore.config
import botocore.session


class Caught(Exception):
    pass


def sample(shape, depth=0):
    """Returns a value with the members that a request cannot do without."""
    kind = shape.type_name
    if kind == "structure":
        names = list(shape.required_members) if depth < 6 else []
        if shape.is_tagged_union and depth < 6:
            names = list(shape.members)[:1]
        return {name: sample(shape.members[name], depth + 1) for name in names}
    if kind == "list":
        return [sample(shape.member, depth + 1)]
    if kind == "map":
        return {"k": sample(shape.value, depth + 1)}
    if kind == "string":
        return shape.enum[0] if shape.enum else "123456789012"
    return {"blob": b"x", "boolean": False, "timestamp": 0}.get(kind, 1)


def catch(request, **_):
    raise Caught(request)


def main(region, per_api):
    session = botocore.session.get_session()
    config = botocore.config.Config(parameter_validation=False, retries={"max_attempts": 0})
    for api in session.get_available_services():
        client = session.create_client(
            api, region, aws_access_key_id="made-up", aws_secret_access_key="made-up", config=config
        )
        client.meta.events.register("before-send", catch)
        model = client.meta.service_model
        names = model.operation_names
        for name in names[:: -(-len(names) // per_api)]:
            shape = model.operation_model(name).input_shape
            try:
                client._make_api_call(name, sample(shape) if shape else {})
            except Caught as caught:
                request = caught.args[0]
            except Exception as error:  # it wants a real ARN, a token or the native signer
                print(api, name, type(error).__name__, file=sys.stderr)
                continue
            body = request.body.read() if hasattr(request.body, "read") else request.body or b""
            print(
                json.dumps(
                    {
                        "API": api,
                        "Name": name,
                        "Method": request.method,
                        "URL": request.url,
                        "Headers": [
                            each.decode() if isinstance(each, bytes) else each
                            for pair in request.headers.items()
                            for each in pair
                        ],
                        "Body": base64.b64encode(
                            body.encode() if isinstance(body, str) else body
                        ).decode(),
                    }
                )
            )


main(sys.argv[1], int(sys.argv[2]))
