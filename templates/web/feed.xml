<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="{{ language.tag }}">
<id>{{ address }}</id>
<title>{{ newsletter.name }}{% if about %}: {{ about }}{% endif %}</title>
<subtitle>{{ description }}</subtitle>
<link rel="self" href="{{ address }}"/>
<link href="{{ url('/archive') }}"/>
<author><name>{{ newsletter.name }}</name></author>
<updated>{{ updated.isoformat(timespec="seconds") }}</updated>
{% for post in posts %}
<entry>
<id>{{ post.id }}</id>
<title>{{ post.title }}</title>
<link href="{{ post.link }}"/>
<published>{{ post.published.isoformat(timespec="seconds") }}</published>
<updated>{{ post.updated.isoformat(timespec="seconds") }}</updated>
{% if post.summary %}<summary>{{ post.summary }}</summary>{% endif %}
<content type="html">{{ post.html | forceescape }}</content>
</entry>
{% endfor %}
</feed>
