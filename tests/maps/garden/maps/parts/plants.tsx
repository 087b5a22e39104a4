<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" name="plants" tilewidth="16" tileheight="16" spacing="2" margin="2" tilecount="4" columns="2">
 <image source="../../public/plants.png" width="38" height="38"/>
 <tile id="1" type="water">
  <animation>
   <frame tileid="1" duration="100"/>
   <frame tileid="0" duration="50"/>
  </animation>
 </tile>
 <tile id="2" type="gnome">
  <properties>
   <property name="hat" value="red"/>
   <property name="health" type="int" value="1"/>
  </properties>
  <objectgroup draworder="index" id="2">
   <object id="1" x="2" y="4" width="12" height="12"/>
  </objectgroup>
 </tile>
 <tile id="3" type="trapdoor"/>
</tileset>
